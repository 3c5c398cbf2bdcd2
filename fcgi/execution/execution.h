/* What all work that runs code does: claim a place, record the start, run, and record the outcome and its charge before
 * anyone hears of it. One piece of work is one execution, however many jobs it runs; only a batch has several. */
#pragma once

#include "core/job/claim.h"
#include "datasets/judge/judge.h"
#include "fcgi/execution/keeping.h"
#include "fcgi/execution/work.h"

struct execution {
	struct work *work;
	struct claim claim;
	struct execution_record record; /* the jobs' times summed, and their largest memory */
	struct execution_record *items; /* a batch's records, in its place. Each ends with the job of its index */
	const struct notes *item_notes;
	struct evidence evidence; /* for execution_end(), in case the run is kept */
	enum cleanup_status cleanup;
	bool started, faulted; /* its start is on record; a job of it has failed by our fault */
	/* Optional; gets the context of execution_run(). See struct run_hooks. */
	void (*output)(void *context, int stream, struct bytes data);
};

/* Whether the account's jobs can have the language, or NULL. *why names the fix; its code is EAGAIN if it needs none.
 */
bool execution_can_run(const struct work *work, const struct language *language, struct error *why);

/* Claims a place, and prepares the record. */
enum claim_status execution_open(struct execution *execution, struct work *work, struct error *err);

/* Each of these refuses the work if it returns false. The first three are the steps of the fourth, for a caller that
 * has more to do in between. After a claim claim_close() must follow, and after a start execution_end(). */
bool execution_require(struct work *work, const struct language *language);
bool execution_claim(struct execution *execution, struct work *work, const struct language *language);
bool execution_record_start(struct execution *execution);
bool execution_begin(struct execution *execution, struct work *work, const struct language *language);

/* Checks no toolchain, so that an item fails by itself. Only claim_close() must follow. */
bool execution_begin_batch(struct execution *execution, struct work *work, const struct job *jobs,
			   const struct notes *notes, size_t count);

/* claim_run(), with the work's hooks, and adds what the jobs used to the record. `finished` may be NULL. May be
 * repeated. */
void execution_run(struct execution *execution, const struct job *jobs, struct result *results, size_t count,
		   job_finished *finished, void *context);
struct runner execution_runner(struct execution *execution);

/* Gives the place back and records the outcome: a sandbox error if `faulted`, else what `reason` implies.
 * After -1 the client must be told of a sandbox error, not of a result that has no record. */
int execution_end(struct execution *execution, bool faulted, enum reason reason, struct error *err);

/* The same, but leaves the writing to a caller whose transaction has more in it. */
void execution_conclude(struct execution *execution, bool faulted, enum reason reason);

/* Runs one job and ends the execution. A failure to record comes back as a fault. */
void execution_finish_job(struct execution *execution, const struct job *job, struct result *result, void *context);

/* All of the above for one job. False if the work is refused. */
bool execution_of_job(struct work *work, const struct job *job, struct result *result);

/* The record of a verdict that needed no sandbox. It has no claim, no charge and no part in any quota, so a failure
 * to write it refuses nothing: the second returns false, and says why in the log. */
struct execution_record execution_unrun(const struct work *work, const struct notes *notes, struct judgement judgement);
bool execution_write_unrun(struct work *work, const struct execution_record *records, size_t count);

/* Tells the caller and the log that the month had no room for such records. */
void execution_warn_of_free_records(struct work *work);

/* For work marked `unrecorded`, after it has been answered: closes its record as the sandbox error that the client was
 * told of, as soon as the database allows. */
void execution_close_unrecorded(const struct work *work);

/* completed, error, timeout or sandbox_error */
const char *execution_status(bool faulted, enum reason reason);

struct prices execution_prices(const struct config *config);
