/* Talks to the scheduler for a claim's jobs, on the caller's thread: submits their steps and takes the answers. */
#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/message.h"
#include "core/base/pattern.h"
#include "core/base/scope.h"
#include "core/job/isolation.h"
#include "core/job/progress.h"
#include "core/job/resume.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define MOST_RESUMES 5
/* A small step travels with its input, which saves a round trip. A large one waits in the queue without a copy. */
#define EAGER_BYTES 16384
/* The scheduler holds the input of a claim's first step, and of so many further ones for all workers together. */
#define MOST_AHEAD 2048
#define SHORTEST_NAP_US 200
#define NAP_EACH_US 250
#define LONGEST_NAP_US (10 * MS_US)
/* How much of the end of stderr may say why a runtime gave up. */
#define LAST_WORDS_BYTES 262144

static atomic_long steps_ahead;

static void send_ask(struct driver *driver, const struct ask *ask, const struct fds *fds)
{
	if (message_send(driver->claim->fd, ask, sizeof *ask, fds) < 0)
		driver->connection_lost = true;
}

static void cancel_step(struct driver *driver, size_t index)
{
	if (driver->progress[index].state == JOB_OPEN)
		send_ask(driver, &(struct ask){.kind = ASK_CANCEL, .tag = (uint32_t)index}, NULL);
}

static void cancel_all(struct driver *driver)
{
	for (size_t i = 0; !driver->cancelling && i < driver->count; i++)
		cancel_step(driver, i);
	driver->cancelling = true;
}

static struct packing packing_of(struct driver *driver, size_t index)
{
	enum phase phase = driver->progress[index].phase;
	enum language_dialect dialect =
		phase == PHASE_COMPILE ? driver->progress[index].dialect : driver->jobs[index].dialect;

	return (struct packing){driver->claim, &driver->jobs[index], phase, driver->hooks->output && phase == PHASE_RUN,
				dialect,       &driver->memo};
}

static int send_with_input(struct driver *driver, const struct ask *ask, int link_fd, struct error *err)
{
	const struct progress *progress = &driver->progress[ask->tag];
	struct packing packing = packing_of(driver, ask->tag);
	auto_close int parcel_fd = pack_parcel(&packing, err), tap_fd = -1;
	auto_fds struct fds loans = FDS_NONE;

	if (parcel_fd < 0 || pack_loans(&packing, &loans, err) < 0 ||
	    (packing.unbuffered && (tap_fd = tap_open(&driver->tap, &driver->results[ask->tag], err)) < 0))
		return -1;
	struct fds fds = loans;

	if (packing.phase == PHASE_RUN && packing.job->caller_fd)
		link_fd = *packing.job->caller_fd;
	fds.at[STEP_FD_TAP] = tap_fd;
	fds.at[STEP_FD_PARCEL] = parcel_fd;
	fds.at[STEP_FD_ARTEFACT] =
		packing.job->snapshot ? packing.job->snapshot->fd : driver->progress[progress->compiler].artefact_fd;
	fds.at[STEP_FD_LINK] = link_fd;
	send_ask(driver, ask, &fds);
	return 0;
}

/* The scheduler has this process's limit on descriptors, and these steps get a quarter of it at most. */
static int64_t most_ahead(const struct config *config)
{
	static atomic_long most = -1;
	struct rlimit files = {0};

	if (most < 0 && getrlimit(RLIMIT_NOFILE, &files) == 0)
		most = min64(MOST_AHEAD, (int64_t)(files.rlim_cur / 4 / STEP_FD_COUNT)) / config->workers;
	return most;
}

/* A compile needs no input if it is in the cache, and the first of a pair makes its link only in its turn. */
static enum handover choose_handover(const struct driver *driver, const struct ask *ask)
{
	if (ask->flags & ASK_FOLLOWER)
		return HANDED_OVER;
	if ((ask->flags & (ASK_LEADER | ASK_CACHED)) || pack_size(&driver->jobs[ask->tag]) > EAGER_BYTES)
		return HANDED_ON_REQUEST;
	if (!driver->open)
		return HANDED_OVER;
	return steps_ahead < most_ahead(driver->claim->config) ? HANDED_AHEAD : HANDED_ON_REQUEST;
}

static void set_handover(struct driver *driver, size_t index, enum handover handover)
{
	enum handover before = driver->progress[index].handover;

	driver->progress[index].handover = handover;
	driver->owed = driver->owed + (handover == HANDED_ON_REQUEST) - (before == HANDED_ON_REQUEST);
	steps_ahead += (handover == HANDED_AHEAD) - (before == HANDED_AHEAD);
}

/* Whether it is worth starting the step in a sandbox that serves again, and nobody could notice a second start. */
static bool may_repeat_unseen(const struct driver *driver, const struct packing *packing)
{
	const struct job *job = packing->job;

	return packing->phase == PHASE_RUN && !driver->has_repeated && !job->language->opens_sockets &&
	       !packing->unbuffered && !job->caller_fd && !driver->claim->in_session;
}

/* `link_fd` is for the follower of a pair, and otherwise -1. */
static int submit(struct driver *driver, size_t index, int link_fd, struct error *err)
{
	bool leads = progress_linked(driver, index) > index;
	struct ask ask = {.kind = ASK_STEP,
			  .tag = (uint32_t)index,
			  .flags = leads          ? ASK_LEADER
				   : link_fd >= 0 ? ASK_FOLLOWER
						  : 0};
	struct packing packing = packing_of(driver, index);

	if (pack_describe(&packing, &ask, err) < 0)
		return -1;
	ask.spec.repeatable = driver->progress[index].repeatable = may_repeat_unseen(driver, &packing);
	enum handover handover = choose_handover(driver, &ask);

	if (handover == HANDED_ON_REQUEST)
		send_ask(driver, &ask, NULL);
	else if (send_with_input(driver, &ask, link_fd, err) < 0)
		return -1;
	set_handover(driver, index, handover);
	progress_set(driver, index, JOB_OPEN);
	driver->open++;
	return 0;
}

static int give_input(struct driver *driver, size_t index, struct error *err)
{
	struct ask ask = {.kind = ASK_INPUT, .tag = (uint32_t)index};
	int link[2] = {-1, -1};

	if (progress_linked(driver, index) > index && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) < 0)
		return error_set(err, errno, "link two sandboxes");
	auto_close int leader_fd = link[0], follower_fd = link[1];

	if (send_with_input(driver, &ask, leader_fd, err) < 0)
		return -1;
	set_handover(driver, index, HANDED_OVER);
	return follower_fd < 0 ? 0 : submit(driver, index + 1, follower_fd, err);
}

static bool has_ended_game(const struct job *job, const struct step *run)
{
	if (job->link_role != LINK_REFEREE || run->outlived_partner)
		return false;
	return run->end != STEP_EXITED || (run->code < 64 && (job->final_codes >> run->code & 1));
}

/* What one of a pair sees after the other's sandbox has failed says nothing, so it is stopped. */
static void end_step(struct driver *driver, size_t index)
{
	const struct result *result = &driver->results[index];
	size_t other = progress_linked(driver, index);

	if (other != index && (result->faulted || has_ended_game(&driver->jobs[index], &result->run)))
		cancel_step(driver, other);
	progress_after_step(driver, index);
}

static int read_output(int fd, struct buffer *out)
{
	return fd < 0 ? 0 : io_read_memfd(fd, out);
}

/* Takes over *fd only if the file is larger than that. */
static bool take_spill(int *fd, int64_t bytes, struct spill *spill)
{
	struct stat st;

	if (*fd < 0 || fstat(*fd, &st) < 0 || st.st_size <= bytes)
		return false;
	spill_close(spill);
	*spill = (struct spill){take_fd(fd), st.st_size};
	return true;
}

static int take_stdout(int *fd, int64_t hold_bytes, struct step *step)
{
	if (!hold_bytes || !take_spill(fd, hold_bytes, &step->spilled))
		return read_output(*fd, &step->out);
	return io_read_start(step->spilled.fd, hold_bytes, &step->out);
}

/* A runtime whose heap was sized from the limit gives up just before the kernel would have stopped it. */
static void notice_full_heap(const struct language *language, struct step *step)
{
	struct bytes tail = buffer_bytes(&step->err);
	size_t skipped = tail.size > LAST_WORDS_BYTES ? tail.size - LAST_WORDS_BYTES : 0;

	if (*language->out_of_memory && (step->end == STEP_EXITED || step->end == STEP_SIGNALLED) && step->code &&
	    pattern_matches(language->out_of_memory, (struct bytes){tail.data + skipped, tail.size - skipped}))
		step->end = STEP_MEMORY_LIMIT;
}

static int take_result(struct driver *driver, const struct answer *answer, struct fds *fds, struct error *err)
{
	const struct step_report *report = &answer->report;
	struct result *result = &driver->results[answer->tag];
	struct progress *progress = &driver->progress[answer->tag];
	struct progress *leader = &driver->progress[min64(answer->tag, (int64_t)progress_linked(driver, answer->tag))];
	struct step *step = progress->phase == PHASE_COMPILE ? &result->compile : &result->run;
	/* A spill could not start with the compile's output. */
	int64_t hold_bytes = step == &result->run && !result->build_in_run ? driver->jobs[answer->tag].hold_bytes : 0;

	if (report->cleanup > result->cleanup)
		result->cleanup = report->cleanup;
	result->state_lost |= report->state_lost;
	result->session_ended |= answer->session_ended;
	memcpy(result->node, report->node, sizeof result->node);
	if (report->final)
		leader->attempts = MOST_ATTEMPTS;
	if (report->end == STEP_REPEAT) {
		driver->has_repeated = true;
		leader->repeats |= progress->repeatable;
		return error_set(err, 0, "the step needs a sandbox of its own");
	}
	if (report->end == STEP_NOT_RUN && driver->claim->isolation == ISOLATION_GVISOR)
		isolation_doubt();
	if (report->end == STEP_NOT_RUN)
		return error_set(err, 0, "%s", report->fault.text);
	result->cancelled = report->end == STEP_CANCELLED;
	if (progress->phase != PHASE_FETCH) {
		*step = (struct step){.end = report->end,
				      .code = report->code,
				      .time_us = report->time_us,
				      .cpu_us = report->cpu_us,
				      .memory_bytes = report->memory_bytes,
				      .queue_us = answer->queue_us,
				      .cached = answer->cached,
				      .outlived_partner = report->outlived_partner};
		if (progress->phase == PHASE_RUN && result->build_in_run) {
			buffer_append(&step->out, result->compile.out.data, result->compile.out.size);
			buffer_append(&step->err, result->compile.err.data, result->compile.err.size);
		}
		if (take_stdout(&fds->at[RESULT_FD_OUT], hold_bytes, step) < 0 ||
		    read_output(fds->at[RESULT_FD_ERR], &step->err) < 0)
			return error_set(err, errno, "read the program's output");
		if (progress->phase == PHASE_RUN)
			notice_full_heap(driver->jobs[answer->tag].language, step);
		if (driver->hooks->output && fds->at[RESULT_FD_TURNS] >= 0)
			tap_finish(&driver->tap, result, fds->at[RESULT_FD_TURNS]);
	}
	if (progress->phase == PHASE_COMPILE)
		progress->artefact_fd = take_fd(&fds->at[RESULT_FD_FILES]);
	else if (driver->jobs[answer->tag].survey)
		take_spill(&fds->at[RESULT_FD_FILES], 0, &result->surveyed);
	return read_output(fds->at[RESULT_FD_FILES], &result->fetched) < 0
		       ? error_set(err, errno, "read the fetched files")
		       : 0;
}

static void take_answer(struct driver *driver)
{
	auto_fds struct fds fds = FDS_NONE;
	struct answer answer;
	struct error err;

	if (message_receive(driver->claim->fd, &answer, sizeof answer, &fds, NULL) != 1 ||
	    answer.tag >= driver->count || driver->progress[answer.tag].state != JOB_OPEN) {
		driver->connection_lost = true;
	} else if (answer.kind == ANSWER_RESULT) {
		if (take_result(driver, &answer, &fds, &err) < 0)
			result_set_fault(&driver->results[answer.tag], &err);
		driver->open--;
		driver->queue_us = answer.queue_us;
		set_handover(driver, answer.tag, HANDED_OVER);
		end_step(driver, answer.tag);
	} else if (!driver->cancelling && give_input(driver, answer.tag, &err) < 0) {
		result_set_fault(&driver->results[answer.tag], &err);
		cancel_step(driver, answer.tag);
	}
}

static void report_ended(struct driver *driver)
{
	const struct run_hooks *hooks = driver->hooks;

	while (driver->ended_from < driver->ended_to) {
		size_t i = driver->ended_from++;

		if (driver->progress[i].state != JOB_ENDED ||
		    driver->progress[progress_partner(driver, i)].state < JOB_ENDED)
			continue;
		progress_set(driver, i, JOB_DONE);
		driver->done++;
		if (hooks->finished && !hooks->finished(hooks->context, i, &driver->results[i]))
			cancel_all(driver);
	}
}

/* Each result is reported before the next is read, since the caller may then free its output. */
static void take_answers(struct driver *driver)
{
	do {
		take_answer(driver);
		report_ended(driver);
	} while (driver->open && !driver->connection_lost && io_wait(driver->claim->fd, POLLIN, 0));
}

/* Submits what is ready and reports what has ended. */
static void advance(struct driver *driver)
{
	struct error err;

	report_ended(driver);
	while (driver->ready_from < driver->count && (driver->cancelling || driver->open < CLAIM_WINDOW / 2)) {
		size_t i = driver->ready_from++;

		if (driver->progress[i].state != JOB_READY)
			continue;
		if (driver->cancelling)
			driver->results[i].cancelled = true;
		else if (submit(driver, i, -1, &err) < 0)
			result_set_fault(&driver->results[i], &err);
		else
			continue;
		end_step(driver, i);
		report_ended(driver);
	}
}

/* Being woken costs more than a small result does, so results are left to gather while more jobs are to come. The
 * steps just submitted will queue about as long as the last one did, so no CPU goes idle in a part of that time.
 * Naps start short, since a caller that stops at a failure usually finds one early. */
static void nap(struct driver *driver)
{
	int64_t nap_us = min64(min64(driver->queue_us / 3, (int64_t)driver->done * NAP_EACH_US), LONGEST_NAP_US);

	driver->queue_us = 0;
	if (nap_us >= SHORTEST_NAP_US && !driver->owed && driver->ready_from < driver->count)
		clock_sleep_us(nap_us);
}

/* A new scheduler answers only after the old one's sandboxes were swept away, so open steps can start afresh. */
static void recover(struct driver *driver, bool may_resume)
{
	struct error err = {.text = "the scheduler failed"};
	bool resumed = may_resume && progress_may_repeat(driver) && claim_resume(driver->claim, &err) == 0;

	driver->connection_lost = false;
	driver->open = 0;
	for (size_t i = 0; i < driver->count; i++) {
		enum job_state state = driver->progress[i].state;
		bool pair_open = progress_linked(driver, i) != i && state == JOB_ENDED;

		set_handover(driver, i, HANDED_OVER);
		if (resumed && (state == JOB_OPEN || pair_open)) {
			progress_reset(driver, i);
		} else if (!resumed && state != JOB_DONE) {
			result_set_fault(&driver->results[i], &err);
			driver->results[i].cleanup = CLEANUP_PENDING;
			driver->results[i].session_ended = driver->claim->in_session;
			progress_set(driver, i, JOB_ENDED);
		}
	}
	if (!resumed)
		close_fd(&driver->claim->fd);
}

static void drive(struct driver *driver)
{
	const struct run_hooks *hooks = driver->hooks;
	int64_t next_call_us = clock_now_us();

	for (int resumes = 0;;) {
		if (driver->connection_lost)
			recover(driver, ++resumes <= MOST_RESUMES);
		advance(driver);
		if (driver->done == driver->count)
			return;
		if (clock_now_us() >= next_call_us) {
			if (hooks->waiting)
				hooks->waiting(hooks->context);
			next_call_us = clock_now_us() + SECOND_US / 2;
		}
		nap(driver);
		struct pollfd watched[] = {{driver->claim->fd, POLLIN, 0},
					   {driver->cancelling ? -1 : hooks->hangup_fd, POLLRDHUP, 0},
					   {driver->tap.fd, POLLIN, 0}};

		if (driver->connection_lost || poll(watched, COUNT(watched), clock_poll_ms(next_call_us)) <= 0)
			continue;
		if (watched[1].revents)
			cancel_all(driver);
		if (watched[2].revents)
			tap_read(&driver->tap);
		if (watched[0].revents)
			take_answers(driver);
	}
}

void claim_run(struct claim *claim, const struct job *jobs, struct result *results, size_t count,
	       const struct run_hooks *hooks)
{
	auto_free struct progress *progress = calloc(count + 1, sizeof *progress);
	struct driver driver = {
		claim, jobs, results, progress, hooks, .count = count, .tap = {.hooks = hooks, .fd = -1}};

	for (size_t i = 0; i < count; i++) {
		results[i] = (struct result){.build_in_run = jobs[i].language->build_in_run && job_compiles(&jobs[i])};
		step_clear(&results[i].compile);
		step_clear(&results[i].run);
		if (progress)
			continue;
		result_set_fault(&results[i], &(struct error){ENOMEM, "the server is out of memory"});
		if (hooks->finished)
			hooks->finished(hooks->context, i, &results[i]);
	}
	if (!progress)
		return;
	driver.memo.found = claim->found;
	progress_plan(&driver);
	drive(&driver);
	close_fd(&driver.tap.fd);
	command_memo_free(&driver.memo);
	for (size_t i = 0; i < count; i++) {
		close_fd(&progress[i].artefact_fd);
		step_clear(&progress[i].refused);
	}
}
