/* One turn of a submission: its operation runs as it would for a request, but its outcome is kept for the client. */
#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/log.h"
#include "datasets/json/write.h"
#include "fcgi/background/bell.h"
#include "fcgi/background/duty.h"
#include "fcgi/execution/deferral.h"
#include "fcgi/execution/notes.h"

#define PAUSE_MS 500

struct turn_run {
	struct station station;
	struct work work;
	struct deferral deferral;
	struct buffer reply;
	struct turn_ending ending;
};

static struct share share(const struct config *config, const void *context)
{
	const struct due_account *due = context;

	return duty_share_of_sandboxes(config, due->account, due->max_concurrency);
}

static int start(void *context, const void *due, const struct station *station, struct error *err)
{
	struct turn_run *run = context;

	run->station = *station;
	run->work = duty_work(station);
	run->work.caller.account.id = ((const struct due_account *)due)->account;
	return turn_start(station->store, run->work.caller.account.id, &run->deferral.turn, err);
}

/* The account is read now, so that its present plan and tier apply. */
static bool open_work(struct turn_run *run)
{
	const struct turn *turn = &run->deferral.turn;
	struct work *work = &run->work;
	struct caller *caller = &work->caller;
	struct error err;
	int found = account_get(work->store, caller->account.id, &caller->account, &err);

	memcpy(work->id, turn->id, sizeof work->id);
	caller->key_id = turn->key_id;
	caller->scope = turn->scope;
	work->route = turn->kind;
	work->deferral = &run->deferral;
	work_open(work);
	if (!work_found(work, found, &err, "account"))
		return false;
	return !caller->account.disabled ||
	       work_deny(work, DENIAL_FORBIDDEN, "account_disabled", "This account was disabled while the work waited");
}

static void count_piece(void *size, struct bytes piece)
{
	*(size_t *)size += piece.size;
}

/* Writing a reply holds up every other write, so it may be no larger than what a request can make us write. */
static void keep_reply(struct turn_run *run, json_object *reply)
{
	int64_t most_mb = run->work.config->max_body_mb;
	size_t size = 0;

	json_write(reply, count_piece, &size);
	if (size > (size_t)(most_mb * MIB))
		work_deny(&run->work, DENIAL_TOO_LARGE, "result_too_large",
			  "The work was done, but its reply is larger than the %lld MiB that can be kept",
			  (long long)most_mb);
	else if (buffer_reserve(&run->reply, size))
		json_write(reply, json_append_piece, &run->reply);
	else
		work_out_of_memory(&run->work);
}

static void perform(struct turn_run *run)
{
	const struct submission_kind *kind = duty_find_kind(&run->station, run->deferral.turn.kind);
	auto_submission struct submission submission = {0};
	struct work *work = &run->work;

	run->ending.keeps_request = !kind || kind->keeps_request;
	if (!open_work(run) || submission_find(work, work->id, 0, SUBMISSION_REQUEST, &submission) < 0)
		return;
	if (submission.request)
		notes_restore(work, submission.request);

	auto_json json_object *reply = kind && submission.request ? kind->perform(work, submission.request) : NULL;

	if (reply && !work->denial)
		keep_reply(run, reply);
	else if (work->validation.problems)
		work_deny(work, DENIAL_INVALID, "invalid_body",
			  "The request no longer suits the server or the plan: %s",
			  json_serialise(work->validation.problems).data ?: "");
	else
		work_deny(work, DENIAL_UNAVAILABLE, "sandbox_error", "This server cannot carry out the stored request");
}

/* Whether nothing is wrong with the work itself, and it only has to wait for the service. */
static bool must_wait(const struct work *work)
{
	return work->denial == DENIAL_BUSY || work->deferral->stalled;
}

static void decide(struct turn_run *run)
{
	struct turn_ending *ending = &run->ending;
	const struct work *work = &run->work;
	bool faulted = must_wait(work);

	ending->turn = &run->deferral.turn;
	ending->records = deferral_records(&run->deferral, &ending->record_count);
	for (size_t i = 0; i < ending->record_count; i++)
		faulted |= strcmp(ending->records[i].status, "sandbox_error") == 0;
	if (faulted && (!ending->record_count || !ending->turn->is_last_chance)) {
		ending->status = SUBMISSION_QUEUED;
	} else if (work->denial) {
		ending->status = SUBMISSION_FAILED;
		ending->denial = (int)work->denial;
		ending->code = work->code;
		ending->detail = work->detail;
	} else {
		ending->status = SUBMISSION_COMPLETED;
		ending->is_whole = !work_is_abandoned(work);
		ending->reply = buffer_bytes(&run->reply);
	}
}

static void take_turn(void *context)
{
	struct turn_run *run = context;
	struct work *work = &run->work;
	struct error err;

	deferral_open(&run->deferral);
	perform(run);
	decide(run);
	/* It keeps its thread meanwhile, so that a long queue does not spin through a service that cannot run it. */
	if (must_wait(work))
		io_wait(work->hangup_fd, POLLIN, PAUSE_MS);
	for (bool logged = false; turn_finish(work->store, &run->ending, &err) < 0; logged = true) {
		if (!logged)
			log_line("%s: %s", work->id, err.text);
		clock_sleep_us(SECOND_US);
	}
	bell_ring(work->config, work->id);
	if (run->ending.status != SUBMISSION_QUEUED)
		log_line("%s %s in the background account=%s %s", work->id, work->route, work->caller.account.name,
			 work->denial ? work->code : work->outcome);
	buffer_free(&run->reply);
	deferral_close(&run->deferral);
	work_close(work);
}

static int is_cancelled(const void *context, struct store *store, struct error *err)
{
	return turn_is_cancelled(store, &((const struct turn_run *)context)->deferral.turn, err);
}

const struct duty submission_duty = {
	"submissions", sizeof(struct due_account), sizeof(struct turn_run), turn_list_due, share, start, take_turn,
	is_cancelled,
};
