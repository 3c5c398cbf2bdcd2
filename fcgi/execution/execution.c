#include "fcgi/execution/execution.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/config/roster.h"
#include "core/config/toolchain.h"
#include "core/job/isolation.h"
#include "fcgi/execution/deferral.h"
#include "fcgi/execution/environment.h"
#include "fcgi/execution/notes.h"
#include "fcgi/metrics/counters.h"

#include <stdio.h>

/* Nothing can be sent before admission, and a locked database may add 16 s to this. verl gives up after 30. */
#define LONGEST_ADMISSION_US (12 * SECOND_US)

const char *execution_status(bool faulted, enum reason reason)
{
	if (faulted)
		return "sandbox_error";
	return reason == REASON_NONE ? "completed" : reason == REASON_TIME_LIMIT ? "timeout" : "error";
}

struct prices execution_prices(const struct config *config)
{
	return (struct prices){config->price_execution_micros, config->price_cpu_second_micros,
			       config->price_gib_second_micros};
}

static struct execution_record new_record(const struct work *work, const struct notes *notes)
{
	return (struct execution_record){.id = work->id,
					 .route = work->route,
					 .account = work->caller.account.id,
					 .key_id = work->caller.key_id,
					 .created_us = work->arrived_unix_us,
					 .subject = notes->subject,
					 .keeping = notes->keep == KEEP_NONE ? NULL : KEEPING_LOST,
					 .prices = execution_prices(work->config),
					 .time_us = UNMEASURED,
					 .cpu_us = UNMEASURED,
					 .queue_us = UNMEASURED,
					 .memory_kb = UNMEASURED,
					 .gib_us = UNMEASURED,
					 .charge_micros = UNMEASURED};
}

static bool can_run(const struct work *work, const struct language *language, struct found_toolchain *found,
		    struct error *why)
{
	enum isolation isolation = isolation_parse(work->caller.account.isolation);

	if (!language || (work->uses_image && toolchain_suits_images(language)))
		return true;
	return command_find_fresh(found, work->config, language, why) >= 0 &&
	       roster_require_both(work->config, language, isolation, why) == 0;
}

bool execution_can_run(const struct work *work, const struct language *language, struct error *why)
{
	return can_run(work, language, &(struct found_toolchain){0}, why);
}

static bool require(struct work *work, const struct language *language, struct found_toolchain *found)
{
	struct error err;

	if (can_run(work, language, found, &err))
		return true;
	/* Work in the background can wait for an executor. */
	if (err.code == EAGAIN)
		return work->rehearsal || work_deny(work, DENIAL_BUSY, "no_executor", "%s", err.text);
	return work_deny(work, DENIAL_UNAVAILABLE, "runtime_unavailable", "%s", err.text);
}

bool execution_require(struct work *work, const struct language *language)
{
	return require(work, language, &(struct found_toolchain){0});
}

enum claim_status execution_open(struct execution *execution, struct work *work, struct error *err)
{
	const struct account *account = &work->caller.account;

	*execution = (struct execution){.work = work, .claim = CLAIM_NONE, .record = new_record(work, &work->notes)};
	return isolation_open_claim(&execution->claim, work->config, account->id, account->max_concurrency,
				    isolation_parse(account->isolation), work->id, err);
}

static void pass_rehearsal(struct work *work)
{
	if (!work->denial)
		work->rehearsal = REHEARSAL_PASSED;
	work_deny(work, DENIAL_BUSY, "rehearsed", "The work was only being checked");
}

bool execution_claim(struct execution *execution, struct work *work, const struct language *language)
{
	struct error err;
	enum claim_status status = execution_open(execution, work, &err);

	execution->record.language = language->id;
	if (work->rehearsal && (status != CLAIM_UNAVAILABLE || err.code == EAGAIN))
		pass_rehearsal(work);
	else if (status == CLAIM_QUEUE_FULL)
		work_deny(work, DENIAL_BUSY, "queue_full", "The queue is full; try again");
	else if (clock_now_us() - work->arrived_us > LONGEST_ADMISSION_US)
		work_deny(work, DENIAL_BUSY, "queue_full", "The service is restarting or overloaded; try again");
	else if (status == CLAIM_UNAVAILABLE && err.code == EAGAIN)
		work_deny(work, DENIAL_BUSY, "no_executor", "%s", err.text);
	else if (status == CLAIM_UNAVAILABLE)
		work_deny(work, DENIAL_UNAVAILABLE, "isolation_unavailable", "Nothing can run. %s", err.text);
	else
		return true;
	if (work->deferral && status == CLAIM_UNAVAILABLE && err.code != EAGAIN)
		work->deferral->stalled = true;
	claim_close(&execution->claim);
	return false;
}

bool execution_record_start(struct execution *execution)
{
	struct work *work = execution->work;
	const struct account *account = &work->caller.account;
	struct execution_record *records = execution->items ?: &execution->record;
	size_t count = work->items ?: 1;
	struct error err;
	int admission = work->deferral
				? turn_start_records(work->store, &work->deferral->turn, account, records, count, &err)
				: execution_start(work->store, account, records, count, &err);

	execution->started = work_admitted(work, admission, &err);
	if (!execution->started)
		claim_close(&execution->claim);
	return execution->started;
}

bool execution_begin(struct execution *execution, struct work *work, const struct language *language)
{
	struct found_toolchain found = {0};

	if (!require(work, language, &found) || !execution_claim(execution, work, language))
		return false;
	execution->claim.found = found;
	return execution_record_start(execution);
}

bool execution_begin_batch(struct execution *execution, struct work *work, const struct job *jobs,
			   const struct notes *notes, size_t count)
{
	struct execution_record *items = arena_array(&work->validation.arena, count, sizeof *items);
	char(*ids)[EXECUTION_ID_SIZE] = arena_array(&work->validation.arena, count, sizeof *ids);

	if (!items || !ids)
		return work_out_of_memory(work);
	if (!execution_claim(execution, work, jobs->language))
		return false;
	for (size_t i = 0; i < count; i++) {
		execution_item_id(ids[i], work->id, i);
		items[i] = new_record(work, &notes[i]);
		items[i].id = ids[i];
		items[i].language = jobs[i].language->id;
	}
	execution->items = items;
	execution->item_notes = notes;
	work->items = count;
	return execution_record_start(execution);
}

static void set_outcome(struct execution_record *record, enum cleanup_status cleanup, bool faulted, enum reason reason)
{
	record->status = execution_status(faulted, reason);
	record->reason = faulted ? NULL : reason_name(reason);
	record->cleanup_status = cleanup_name(cleanup);
}

/* What is kept would hold too much memory if it waited for the end of the turn. */
static void defer(const struct work *work, struct execution_record record)
{
	struct error err;

	if (record.kept && kept_add(work->store, record.account, record.id, record.kept, &err) < 0)
		log_line("%s: %s", record.id, err.text);
	record.keeping = record.kept ? NULL : record.keeping;
	record.kept = NULL;
	deferral_keep(work->deferral, &record);
}

/* A disk may have room for the record and not for what is kept. A locked database is not waited for twice. */
static int finish(const struct work *work, struct execution_record record, struct error *err)
{
	int64_t start_us = record.kept ? clock_now_us() : 0;
	int status = execution_finish(work->store, &record, err);

	if (status == 0 || !record.kept || clock_now_us() - start_us > SECOND_US)
		return status;
	log_line("%s: %s", record.id, err->text);
	keeping_give_up(&record);
	return execution_finish(work->store, &record, err);
}

static int write_outcome(struct work *work, struct execution_record *record, const struct notes *notes,
			 const struct evidence *evidence, struct error *err)
{
	auto_arena struct arena kept = {0};

	keeping_seal(&kept, work->config, notes, evidence, record);

	bool unrecorded = !work->deferral && finish(work, *record, err) < 0;

	if (work->deferral)
		defer(work, *record);
	record->kept = NULL;
	if (work->ended && !unrecorded)
		*work->ended = *record;
	work->unrecorded |= unrecorded;
	snprintf(work->outcome, sizeof work->outcome, "language=%s status=%s%s%s", record->language,
		 unrecorded ? execution_status(true, REASON_NONE) : record->status, record->reason ? " reason=" : "",
		 record->reason ?: "");
	if (!unrecorded)
		return 0;
	log_line("%s: %s", work->id, err->text);
	return error_wrap(err, "the result could not be recorded");
}

static void add_measure(int64_t *total, int64_t value)
{
	if (value >= 0)
		*total = max64(*total, 0) + value;
}

/* A compile that came from the cache used nothing. */
static void add_step(struct execution_record *record, const struct step *step)
{
	if (step->end == STEP_NOT_RUN)
		return;
	record->queue_us = max64(record->queue_us, step->queue_us);
	add_measure(&record->time_us, step->cached ? 0 : step->time_us);
	add_measure(&record->cpu_us, step->cached ? 0 : step->cpu_us);
	if (step->cached)
		return;
	record->used_sandbox |= step->end != STEP_CANCELLED || step->time_us >= 0;
	if (step->memory_bytes >= 0)
		record->memory_kb = max64(record->memory_kb, (step->memory_bytes + 512) / 1024);
	if (step->memory_bytes >= 0 && step->time_us >= 0)
		add_measure(&record->gib_us, prices_gib_us(step->memory_bytes, step->time_us));
}

struct progress {
	struct execution *execution;
	const struct job *jobs;
	job_finished *finished;
	void *context;
};

static bool on_finished(void *context, size_t index, struct result *result)
{
	const struct progress *progress = context;
	struct execution *execution = progress->execution;
	struct execution_record *record = execution->items ? &execution->items[index] : &execution->record;

	counters_add_job(record->language, result);
	add_step(record, &result->compile);
	add_step(record, &result->run);
	if (result->cleanup > execution->cleanup)
		execution->cleanup = result->cleanup;
	execution->faulted |= result->faulted;
	if (result->faulted)
		log_line("%s: sandbox error: %s", record->id, result->fault.text);
	if (execution->items) {
		set_outcome(record, result->cleanup, result->faulted, result_reason(result));
		result->faulted |= write_outcome(execution->work, record, &execution->item_notes[index],
						 &(struct evidence){.job = &progress->jobs[index], .result = result},
						 &result->fault) < 0;
	}
	return !progress->finished || progress->finished(progress->context, index, result);
}

static void on_waiting(void *context)
{
	const struct work *work = ((const struct progress *)context)->execution->work;

	work->waiting(work->context);
}

static void on_output(void *context, int stream, struct bytes data)
{
	const struct progress *progress = context;

	progress->execution->output(progress->context, stream, data);
}

void execution_run(struct execution *execution, const struct job *jobs, struct result *results, size_t count,
		   job_finished *finished, void *context)
{
	struct progress progress = {execution, jobs, finished, context};
	struct run_hooks hooks = {&progress, execution->work->hangup_fd, execution->work->waiting ? on_waiting : NULL,
				  on_finished, execution->output ? on_output : NULL};

	for (size_t i = 0; i < count; i++)
		work_find_environment(execution->work, jobs[i].environment);
	claim_run(&execution->claim, jobs, results, count, &hooks);
}

static void run_for_judge(void *execution, const struct job *jobs, struct result *results, size_t count,
			  job_finished *finished, void *context)
{
	execution_run(execution, jobs, results, count, finished, context);
}

struct runner execution_runner(struct execution *execution)
{
	return (struct runner){run_for_judge, execution};
}

void execution_conclude(struct execution *execution, bool faulted, enum reason reason)
{
	claim_close(&execution->claim);
	set_outcome(&execution->record, execution->cleanup, faulted, reason);
}

int execution_end(struct execution *execution, bool faulted, enum reason reason, struct error *err)
{
	execution_conclude(execution, faulted, reason);
	return write_outcome(execution->work, &execution->record, &execution->work->notes, &execution->evidence, err);
}

struct execution_record execution_unrun(const struct work *work, const struct notes *notes, struct judgement judgement)
{
	struct execution_record record = new_record(work, notes);

	record.is_unrun = true;
	record.judgement = judgement;
	set_outcome(&record, CLEANUP_DONE, false, REASON_NONE);
	return record;
}

bool execution_write_unrun(struct work *work, const struct execution_record *records, size_t count)
{
	int64_t submission = work->deferral ? work->deferral->turn.number : 0;
	struct error err;
	int admission = work->rehearsal ? ADMITTED : execution_add_unrun(work->store, submission, records, count, &err);

	if (admission < 0)
		log_line("%s: %s", work->id, err.text);
	else if (admission != ADMITTED)
		execution_warn_of_free_records(work);
	return admission == ADMITTED;
}

void execution_warn_of_free_records(struct work *work)
{
	log_line("%s: the account has used up this month's free records", work->id);
	notes_warn(work, TEXT("Verdicts that needed no run were not recorded, because the account has used up "
			      "this month's free records"));
}

void execution_close_unrecorded(const struct work *work)
{
	struct execution_record record = new_record(work, &(struct notes){0});
	char item_id[EXECUTION_ID_SIZE];

	set_outcome(&record, CLEANUP_PENDING, true, REASON_NONE);
	for (size_t i = 0; i == 0 || i < work->items; i++) {
		execution_item_id(item_id, work->id, i);
		record.id = work->items ? item_id : work->id;
		while (execution_finish(work->store, &record, &(struct error){0}) < 0)
			clock_sleep_us(SECOND_US);
	}
}

void execution_finish_job(struct execution *execution, const struct job *job, struct result *result, void *context)
{
	execution_run(execution, job, result, 1, NULL, context);
	execution->evidence = (struct evidence){.job = job, .result = result};
	result->faulted |= execution_end(execution, result->faulted, result_reason(result), &result->fault) < 0;
}

bool execution_of_job(struct work *work, const struct job *job, struct result *result)
{
	struct execution execution;

	if (!work_use_environment(work, job->environment, job->language) ||
	    !execution_begin(&execution, work, job->language))
		return false;
	execution_finish_job(&execution, job, result, NULL);
	return true;
}
