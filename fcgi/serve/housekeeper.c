/* The background work: closing the records of dead workers, confirming cleanup, and preparing languages. */
#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/job/prepare.h"
#include "core/schedule/lost.h"
#include "datasets/storage/collect.h"
#include "datasets/storage/environments.h"
#include "fcgi/background/dispatcher.h"
#include "fcgi/execution/intake.h"
#include "fcgi/execution/settle.h"
#include "fcgi/metrics/counters.h"
#include "fcgi/routes/routes.h"
#include "fcgi/serve/role.h"
#include "store/attempts.h"
#include "store/drafts.h"
#include "store/retention.h"
#include "store/spans.h"
#include "store/turns.h"

#include <malloc.h>

#define EXPIRY_BATCHES 20
#define STALE_SPAN_SECONDS 60
#define EXPIRY_PAUSE_US (10 * MS_US)
/* Every open session is asked about, so a thousand idle ones would otherwise keep a part of a CPU busy. */
#define PAUSE_FOR_EACH_OPEN_US (5 * MS_US)

/* Cleanup is `done` only once the scheduler knows of no sandbox of the execution. A scheduler is ready only after
 * its spawner has swept away all earlier ones. */
static int settle_all(const struct config *config, struct store *store, struct error *err)
{
	static char ids[4096][EXECUTION_ID_SIZE];
	static int64_t due_us, charges_due_us;
	int64_t now_us = clock_now_us();
	bool charges_open = now_us >= charges_due_us;

	if (now_us < due_us)
		return 0;
	int count = execution_list_unclean(store, ids, COUNT(ids), err);

	due_us = now_us;
	if (charges_open)
		charges_due_us = now_us + config->idle_charge_seconds * SECOND_US;
	for (int i = 0; i < count; i++) {
		int settled = lost_has(config, ids[i]) ? 0 : settle_execution(config, store, ids[i], charges_open, err);

		if (settled < 0)
			return -1;
		due_us += settled ? 0 : PAUSE_FOR_EACH_OPEN_US;
	}
	return count;
}

static int reconcile(const struct config *config, struct store *store, struct error *err)
{
	int ended = execution_end_orphans(store, err);

	if (ended > 0)
		log_line("%d executions lost their process, and end as sandbox errors", ended);
	if (ended < 0 || attempt_recover_lost(store, err) < 0 || turn_recover_lost(store, err) < 0 ||
	    callback_recover_lost(store, err) < 0)
		return -1;
	/* This scheduler knows nothing of the sandboxes that the previous generation still has. */
	return intake_is_marked(MARK_PREDECESSOR) ? 0 : settle_all(config, store, err);
}

typedef int removal(struct store *store, int64_t bound, struct error *err);

/* A backlog goes in small batches with pauses, so that jobs get the write lock in between. */
static int remove_in_batches(struct store *store, removal *batch, int64_t bound, struct error *err)
{
	int status = 1;

	for (int i = 0; status > 0 && i < EXPIRY_BATCHES; i++)
		if ((status = batch(store, bound, err)) > 0)
			clock_sleep_us(EXPIRY_PAUSE_US);
	return status;
}

static int expire(struct store *store, removal *batch, int64_t keep_seconds, struct error *err)
{
	int64_t before_us = max64(0, clock_unix_us() - keep_seconds * SECOND_US);

	return keep_seconds ? remove_in_batches(store, batch, before_us, err) : 0;
}

static int do_chores(const struct config *config, struct store *store, struct error *err)
{
	bool failed = reconcile(config, store, err) < 0;

	failed |= expire(store, retention_expire_texts, config->keep_output_seconds, err) < 0 ||
		  expire(store, retention_expire_executions, config->keep_executions_seconds, err) < 0;
	failed |= expire(store, retention_expire_submissions, config->keep_output_seconds, err) < 0 ||
		  remove_in_batches(store, retention_trim_submissions, config->account_results_mb * MIB, err) < 0;
	failed |= expire(store, kept_expire, config->keep_output_seconds, err) < 0 ||
		  remove_in_batches(store, kept_trim, config->account_kept_mb * MIB, err) < 0;
	failed |= expire(store, draft_expire, config->keep_draft_seconds, err) < 0 ||
		  collect_unused(config, store, SECOND_US, err) < 0;
	failed |= environments_collect(config, store, err) < 0;
	failed |= expire(store, spans_advance, STALE_SPAN_SECONDS, err) < 0;
	return failed ? -1 : 0;
}

int housekeeper_main(const struct config *config)
{
	struct error err;
	auto_store struct store *store =
		intake_open(config, true, &err) < 0 ? NULL : store_open(config->instance.state_dir, &err);

	/* As in a worker, so that memory goes back after a burst. */
	mallopt(M_ARENA_MAX, 2);
	mallopt(M_MMAP_THRESHOLD, 256 * 1024);
	if (store && counters_open(config, 0, &err) < 0)
		log_line("%s", err.text);
	if (!store || dispatcher_start(config, store, submission_kinds, &err) < 0) {
		log_line("%s", err.text);
		return 1;
	}
	/* An import that the last run left unfinished may have lost test data in a power cut, so it starts again.
	 * An upgrade is no power cut. */
	if (!intake_is_marked(MARK_PREDECESSOR) && draft_expire(store, clock_unix_us(), &err) < 0)
		log_line("%s", err.text);
	if (environments_sweep(config, store, &err) < 0)
		log_line("%s", err.text);
	prepare_in_background(config);
	intake_mark(MARK_HOUSEKEEPER_UP, true);
	for (bool failing = false;; intake_listen(0, SECOND_US / 2)) {
		intake_mark(MARK_OPEN, intake_order == INTAKE_OPEN);
		bool failed = intake_order == INTAKE_OPEN && do_chores(config, store, &err) < 0;

		if (failed && !failing)
			log_line("%s", err.text);
		failing = failed;
	}
}
