#include "fcgi/serve/housekeeper.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/job/claim.h"
#include "core/job/prepare.h"
#include "store/executions.h"

#include <pthread.h>

#define PREPARE_EVERY_US (10 * SECOND_US)
#define PREPARE_RETRY_US (600 * SECOND_US)

/* Cleanup is `done` only once the scheduler knows of no sandbox of the execution. A scheduler is ready only after
 * its spawner has swept away all earlier ones. */
static int reconcile(const struct config *config, struct store *store, struct error *err)
{
	static char ids[4096][EXECUTION_ID_SIZE];
	struct service_status status;
	int ended = execution_end_orphans(store, err);
	int count = ended < 0 ? -1 : execution_list_unclean(store, ids, COUNT(ids), err);

	if (ended > 0)
		log_line("%d executions lost their process, and end as sandbox errors", ended);
	for (int i = 0; i < count; i++)
		if (service_status(config, ids[i], &status, err) < 0 ||
		    (status.settled && execution_mark_clean(store, ids[i], err) < 0))
			return -1;
	return count;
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

	if (!store ||
	    (config->prepare_languages && pthread_create(&thread, NULL, prepare_languages, (void *)config) != 0)) {
		log_line("%s", store ? "cannot start a thread" : err.text);
		return 1;
	}
	for (bool failing = false;; clock_sleep_us(SECOND_US / 2)) {
		bool failed = reconcile(config, store, &err) < 0;

		if (failed && !failing)
			log_line("%s", err.text);
		failing = failed;
	}
}
