#include "fcgi/serve/housekeeper.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/job/claim.h"
#include "core/job/prepare.h"
#include "fcgi/episodes/dispatcher.h"
#include "fcgi/metrics/counters.h"
#include "store/attempts.h"
#include "store/retention.h"

#include <pthread.h>

#define PREPARE_EVERY_US (10 * SECOND_US)
#define PREPARE_RETRY_US (600 * SECOND_US)
#define EXPIRY_BATCHES 20
#define EXPIRY_PAUSE_US (10 * MS_US)

/* Cleanup is `done` only once the scheduler knows of no sandbox of the execution. A scheduler is ready only after
 * its spawner has swept away all earlier ones. */
static int reconcile(const struct config *config, struct store *store, struct error *err)
{
	static char ids[4096][EXECUTION_ID_SIZE];
	struct service_status status;
	int ended = execution_end_orphans(store, err);
	int count = ended < 0 || attempt_recover_lost(store, err) < 0
			    ? -1
			    : execution_list_unclean(store, ids, COUNT(ids), err);

	if (ended > 0)
		log_line("%d executions lost their process, and end as sandbox errors", ended);
	for (int i = 0; i < count; i++)
		if (service_status(config, ids[i], &status, err) < 0 ||
		    (status.settled && execution_mark_clean(store, ids[i], err) < 0))
			return -1;
	return count;
}

/* A backlog goes in small batches with pauses, so that jobs get the write lock in between. */
static int expire(struct store *store, int (*batch)(struct store *, int64_t, struct error *), int64_t keep_seconds,
		  struct error *err)
{
	int status = keep_seconds > 0;

	for (int i = 0; status > 0 && i < EXPIRY_BATCHES; i++)
		if ((status = batch(store, max64(0, clock_unix_us() - keep_seconds * SECOND_US), err)) > 0)
			clock_sleep_us(EXPIRY_PAUSE_US);
	return status;
}

static void *prepare_languages(void *argument)
{
	const struct config *config = argument;
	int64_t retry_us[LANGUAGE_MAX] = {0};
	struct error err;

	for (;; clock_sleep_us(PREPARE_EVERY_US))
		for (size_t i = 0; i < config->languages.count; i++) {
			const struct language *language = &config->languages.at[i];
			int status = clock_now_us() < retry_us[i] ? 0 : prepare_language(config, language, &err);

			if (status > 0)
				log_line("prepared %s", language->id);
			if (status < 0) {
				log_line("%s will be slower, since it could not be prepared: %s", language->id,
					 err.text);
				retry_us[i] = clock_now_us() + PREPARE_RETRY_US;
			}
		}
	return NULL;
}

int housekeeper_main(const struct config *config)
{
	struct error err;
	auto_store struct store *store = store_open(config->instance.state_dir, &err);
	pthread_t thread;

	if (store && counters_open(config, &err) < 0)
		log_line("%s", err.text);
	if (!store || dispatcher_start(config, store, &err) < 0) {
		log_line("%s", err.text);
		return 1;
	}
	if (config->prepare_languages && pthread_create(&thread, NULL, prepare_languages, (void *)config) != 0)
		log_line("cannot start a thread, so no language will be prepared");
	for (bool failing = false;; clock_sleep_us(SECOND_US / 2)) {
		bool failed = reconcile(config, store, &err) < 0;

		failed |= expire(store, retention_expire_texts, config->keep_output_seconds, &err) < 0 ||
			  expire(store, retention_expire_executions, config->keep_executions_seconds, &err) < 0;

		if (failed && !failing)
			log_line("%s", err.text);
		failing = failed;
	}
}
