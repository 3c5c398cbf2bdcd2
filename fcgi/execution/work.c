#include "fcgi/execution/work.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"

#include <malloc.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>

#define TRIM_BYTES ((size_t)32 * MIB)

atomic_bool work_service_is_stopping;

struct validation work_validation(const struct work *work)
{
	return (struct validation){work->config, &work->caller.account, .allowance = &work->allowance};
}

void work_open(struct work *work)
{
	work->allowance = allowance_of(work->config, &work->caller.account);
	work->notes.keep = work->caller.account.settings.keep;
	work->validation = work_validation(work);
	work->held = (struct holding){.config = work->config, .account = work->caller.account.id};
	work->held_by_reply = (struct holding){.config = work->config, .account = work->held.account, .of_reply = true};
}

void work_close(struct work *work)
{
	for (; work->environments; work->environments = work->environments->next)
		close_fd(&work->environments->fd);
	validation_free(&work->validation);
	json_release(&work->warnings);
	pins_release(&work->pins);
	/* A large tree is many small blocks, which malloc would keep. */
	if (work->held.bytes > TRIM_BYTES)
		malloc_trim(0);
	budget_try(&work->held, 0);
	budget_try(&work->held_by_reply, 0);
}

bool work_is_abandoned(const struct work *work)
{
	return poll(&(struct pollfd){work->hangup_fd, POLLRDHUP, 0}, 1, 0) == 1;
}

bool work_deny(struct work *work, enum denial denial, const char *code, const char *format, ...)
{
	va_list args;

	if (work->denial)
		return false;
	work->denial = denial;
	work->code = code;
	va_start(args, format);
	vsnprintf(work->detail, sizeof work->detail, format, args);
	va_end(args);
	return false;
}

bool work_out_of_memory(struct work *work)
{
	return work_deny(work, DENIAL_UNAVAILABLE, "out_of_memory", "The server is out of memory");
}

bool work_stored(struct work *work, int status, const struct error *err)
{
	if (status >= 0)
		return true;
	log_line("%s: %s", work->id, err->text);
	/* Nothing ran, so a client may as well be told what makes it try again. */
	work_deny(work, DENIAL_BUSY, "store_unavailable",
		  "The database is locked or its disk is full; the service's log says which");
	return false;
}

bool work_found(struct work *work, int count, const struct error *err, const char *what)
{
	return work_stored(work, count, err) &&
	       (count || work_deny(work, DENIAL_NOT_FOUND, "not_found", "No such %s", what));
}

bool work_admitted(struct work *work, int admission, const struct error *err)
{
	static const struct {
		enum denial denial;
		const char *code, *detail;
	} refusals[] = {
		[ADMISSION_QUOTA] = {DENIAL_TOO_MANY, "quota_exceeded",
				     "This would pass the plan's executions for this month"},
		[ADMISSION_SPENDING] = {DENIAL_UNPAID, "spending_limit",
					"This could pass the spending limit for this month"},
		[ADMISSION_BALANCE] = {DENIAL_UNPAID, "spending_limit", "The account's balance does not cover this"},
		[ADMISSION_BACKLOG] = {DENIAL_TOO_MANY, "too_many_episodes",
				       "Too many of the account's episodes are unfinished"},
		[ADMISSION_SUBMISSIONS] = {DENIAL_TOO_MANY, "backlog_full",
					   "Too much of the account's background work is unfinished"},
	};

	if (work_stored(work, admission, err) && admission != ADMITTED)
		work_deny(work, refusals[admission].denial, refusals[admission].code, "%s", refusals[admission].detail);
	return admission == ADMITTED;
}

bool work_within_limits(struct work *work, const struct job *job, int64_t most_us)
{
	int64_t most_mb = work->allowance.most_mb;

	if (job->run_us > most_us)
		return work_deny(work, DENIAL_FORBIDDEN, "task_duration_exceeds_limit",
				 "A task needs %g s, and this account's maximum task duration is %g s",
				 (double)job->run_us / (double)SECOND_US, (double)most_us / (double)SECOND_US);
	return job->memory_bytes <= most_mb * MIB ||
	       work_deny(work, DENIAL_FORBIDDEN, "task_memory_exceeds_limit",
			 "A task needs %lld MiB, and this account's ceiling is %lld MiB",
			 (long long)(job->memory_bytes / MIB), (long long)most_mb);
}

bool work_hold(struct work *work, size_t bytes)
{
	return budget_hold(&work->held, bytes, work->arrived_us) ||
	       work_deny(work, DENIAL_BUSY, "queue_full", "Too many large requests are in progress; try again");
}

/* JSON inside strings, and a template filled for each row, can be many times the size of the body. */
static void reserve(struct problem *problem, size_t bytes)
{
	struct work *work = problem->owner;
	const struct config *config = work->config;
	size_t total = work->held.bytes + bytes;

	if (total > budget_bytes(config) && total > budget_to_parse(config, (size_t)(config->max_body_mb * MIB)))
		problem_refuse(problem, REFUSAL_OPTIONS,
			       "the rows need more memory than request_memory_mb: ask for fewer");
	else if (!budget_hold(&work->held, total, work->arrived_us))
		problem_refuse(problem, REFUSAL_FAULT, "too many large requests are in progress; try again");
}

void work_prepare_problem(struct work *work, struct problem *problem)
{
	problem->config = work->config;
	problem->store = work->store;
	problem->viewer = work->caller.account.id;
	problem->pins = &work->pins;
	problem->hides_solutions = work->caller.scope < SCOPE_FULL;
	problem->reserve = reserve;
	problem->owner = work;
}

bool work_read_dataset(struct work *work, json_object *body, const struct field *own_fields,
		       struct dataset_request *parsed)
{
	work_prepare_problem(work, &parsed->problem);
	fields_read(&work->validation, body, dataset_fields, parsed);
	if (!fields_read(&work->validation, body, own_fields, parsed))
		return false;
	parsed->problem.brings_rows = parsed->provided;
	catalog_choose(&parsed->problem, parsed->name, parsed->type);
	return work_accepts(work, &parsed->problem);
}

bool work_open_dataset(struct work *work, struct bytes name, struct problem *problem)
{
	struct stored_dataset set;

	work_prepare_problem(work, problem);
	if (!catalog_lookup(name, &problem->dataset) ||
	    (strcmp(problem->dataset.name, DATASET_STARTER) != 0 && !rows_find_set(problem, &set)))
		problem_refuse(problem, REFUSAL_NOT_FOUND, "there is no dataset '%.*s'", SHOWN(name));
	if (!problem_refused(problem))
		catalog_choose(problem, name, TEXT(""));
	return work_accepts(work, problem);
}

bool work_accepts(struct work *work, struct problem *problem)
{
	static const struct {
		enum denial denial;
		const char *code;
	} refusals[] = {
		[REFUSAL_ROW] = {DENIAL_INVALID, "invalid_row"},
		[REFUSAL_OPTIONS] = {DENIAL_INVALID, "invalid_config"},
		[REFUSAL_NOT_FOUND] = {DENIAL_NOT_FOUND, "not_found"},
		[REFUSAL_UNAVAILABLE] = {DENIAL_UNAVAILABLE, "runtime_unavailable"},
		[REFUSAL_FAULT] = {DENIAL_UNAVAILABLE, "sandbox_error"},
		[REFUSAL_CANCELLED] = {DENIAL_UNAVAILABLE, "cancelled"},
	};

	return !problem_refused(problem) || work_deny(work, refusals[problem->refusal].denial,
						      refusals[problem->refusal].code, "%s", problem->why.text);
}
