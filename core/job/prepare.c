#include "core/job/prepare.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/config/toolchain.h"
#include "core/job/claim.h"
#include "core/job/path.h"
#include "core/protocol/parcel.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#define PREPARE_EVERY_US (10 * SECOND_US)
#define PREPARE_RETRY_US (600 * SECOND_US)

static int write_durably(const char *path, const struct record *record)
{
	if (io_make_parents(AT_FDCWD, path, 0755) < 0)
		return -1;
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, (record->mode & 0111) | 0644);

	return fd < 0 || io_write_all(fd, record->data.data, record->data.size) < 0 ? -1 : fsync(fd);
}

static int write_tree(const char *directory, struct bytes parcel, struct error *err)
{
	struct record record;
	char path[PATH_MAX];

	while (parcel_next(&parcel, &record) > 0) {
		if (record.kind != RECORD_FILE || !path_is_beneath(record.path, bytes_of(SANDBOX_WORK_DIR)))
			continue;
		snprintf(path, sizeof path, "%s%s", directory, record.path + strlen(SANDBOX_WORK_DIR));
		if (write_durably(path, &record) < 0)
			return error_set(err, errno, "write %.200s", path);
	}
	return 0;
}

static void remove_outdated(const struct toolchain *toolchain)
{
	char pattern[PATH_MAX];
	glob_t found = {0};

	snprintf(pattern, sizeof pattern, "%s/prepared/%s-????????????????", toolchain->config->instance.state_dir,
		 toolchain->language->id);
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (strcmp(basename(found.gl_pathv[i]), toolchain->stamp) != 0)
			io_remove_tree(found.gl_pathv[i]);
	globfree(&found);
}

/* Runs the command in each dialect that it can tell apart, and puts what they leave together. */
static int prepare_into(struct claim *claim, const struct language *language, const char *directory, struct error *err)
{
	struct job job = {.language = language,
			  .command = language->prepare,
			  .fetch_all = true,
			  .run_us = 600 * SECOND_US,
			  .memory_bytes = claim->config->compile_memory_mb * MIB,
			  .dialect = strstr(language->prepare, "{flags}") ? DIALECT_CONTEST : DIALECT_PLAIN};

	do {
		auto_result struct result result = {0};

		claim_run(claim, &job, &result, 1, &(struct run_hooks){.hangup_fd = -1});
		if (result.faulted || (result_reason(&result) != REASON_NONE && job.dialect == DIALECT_PLAIN))
			return error_set(err, 0, "%.300s",
					 result.faulted ? result.fault.text : buffer_bytes(&result.run.err).data);
		/* An operator's compiler may not know the contest's flags. */
		if (result_reason(&result) != REASON_NONE)
			log_line("judged %s will be slower, since it could not be prepared: %.300s", language->id,
				 buffer_bytes(&result.run.err).data);
		else if (write_tree(directory, buffer_bytes(&result.fetched), err) < 0)
			return -1;
	} while (language_older_dialect(language, job.command, &job.dialect));
	return 0;
}

/* Returns 1 if it built the files, 0 if they are there for the toolchain as it now is, or -1. */
static int prepare_language(const struct config *config, const struct language *language, bool starting,
			    struct error *err)
{
	char final[CONFIG_PATH_SIZE + 96], partial[sizeof final];
	auto_claim struct claim claim = CLAIM_NONE;
	struct toolchain toolchain;

	if (!*language->prepare || toolchain_find(config, language, &toolchain, err) < 0)
		return 0;
	snprintf(final, sizeof final, "%s/prepared/%s", config->instance.state_dir, toolchain.stamp);
	snprintf(partial, sizeof partial, "%s/prepared/partial", config->instance.state_dir);
	/* A run that waits in the queue may name the older files, and would fail without them. */
	if (starting || !strstr(language->run, "{prepared_flags}"))
		remove_outdated(&toolchain);
	if (toolchain_is_prepared(&toolchain) ||
	    claim_open(&claim, config, NO_ACCOUNT, 0, "prepare", err) != CLAIM_GRANTED)
		return 0;
	io_remove_tree(partial);
	/* Renamed into place, so that a compiler sees all of it or none. */
	int status = prepare_into(&claim, language, partial, err);

	if (status == 0 && rename(partial, final) < 0)
		status = error_set(err, errno, "create %.200s", final);
	io_remove_tree(partial);
	return status < 0 ? -1 : 1;
}

static bool is_same_file(int fd, const char *path)
{
	struct stat held, named;

	return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

static void *prepare_languages(void *argument)
{
	const struct config *config = argument;
	int64_t retry_us[LANGUAGE_MAX] = {0};
	char path[CONFIG_PATH_SIZE + 16];
	struct error err;

	snprintf(path, sizeof path, "%s/prepared", config->instance.state_dir);
	auto_close int shown_fd = open(path, O_RDONLY | O_CLOEXEC);

	/* During an upgrade the files are the old generation's until it ends, since its jobs name them. */
	flock(shown_fd, LOCK_EX);
	for (bool starting = true; is_same_file(shown_fd, path); starting = false) {
		for (size_t i = 0; i < config->languages.count; i++) {
			const struct language *language = &config->languages.at[i];
			int status =
				clock_now_us() < retry_us[i] ? 0 : prepare_language(config, language, starting, &err);

			if (status > 0)
				log_line("prepared %s", language->id);
			if (status < 0) {
				log_line("%s will be slower, since it could not be prepared: %s", language->id,
					 err.text);
				retry_us[i] = clock_now_us() + PREPARE_RETRY_US;
			}
		}
		clock_sleep_us(PREPARE_EVERY_US);
	}
	/* Sandboxes still see the directory that was removed, so commands must not name files in a new one. */
	log_line("%s was removed, so no language will be prepared until the service restarts", path);
	return NULL;
}

void prepare_in_background(const struct config *config)
{
	pthread_t thread;

	if (config->prepare_languages && config->instance.part != PART_GATEWAY &&
	    pthread_create(&thread, NULL, prepare_languages, (void *)config) != 0)
		log_line("cannot start a thread, so no language will be prepared");
}
