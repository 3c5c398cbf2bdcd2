#include "datasets/import/converter.h"

#include "core/base/asset.h"
#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/config/toolchain.h"
#include "datasets/extract/lines.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define ASSET_FOLDER "datasets/import/"
#define PROGRAM "from proctor_import.convert import main\nmain()\n"
#define PARQUET_LANGUAGE "pyarrow"
/* A file that takes longer is read in shifts, each of which must get further. */
#define SHIFT_US (1800 * SECOND_US)

struct shift {
	struct runner runner;
	struct job job;
	struct result result;
	int their_fd;
};

/* Problems are judged by the default Python, so that is the one to run their solutions for expected values. */
static const struct language *choose_language(const struct config *config, bool is_json)
{
	const struct language *special = language_find(&config->languages, PARQUET_LANGUAGE);
	struct toolchain toolchain;

	if (!is_json && special && toolchain_find(config, special, &toolchain, &(struct error){0}) == 0)
		return special;
	return language_find(&config->languages, LANGUAGE_DEFAULT);
}

static void add_modules(struct arena *arena, struct job *job)
{
	struct buffer files = {0};

	for (const struct asset *asset = NULL; (asset = asset_next(ASSET_FOLDER, asset));) {
		struct bytes name = bytes_of(asset->name + strlen(ASSET_FOLDER));
		struct job_file file = {text_fill(arena, SANDBOX_WORK_DIR "/{}", name).data, asset->content};

		buffer_append(&files, &file, sizeof file);
	}
	job->run_file_count = files.size / sizeof *job->run_files;
	job->run_files = (const struct job_file *)arena_keep(arena, &files).data;
}

/* Orders in convert.py describes these. */
static json_object *orders_of(const struct import *import, const struct source *source, bool may_decline)
{
	json_object *orders = json_pair("name", json_word(*source->name ? source->name : import->name));

	json_put(orders, "skip", json_object_new_int64(import->at.row));
	json_put(orders, "index", json_object_new_int64(import->at.index));
	json_put(orders, "as_is",
		 json_object_new_boolean(import->type && strcmp(import->type, DATASET_NATIVE_TYPE) != 0));
	json_put(orders, "may_decline", json_object_new_boolean(may_decline));
	json_put(orders, "most_bytes", json_object_new_int64(import->most_bytes));
	json_put(orders, "most_row_bytes", json_object_new_uint64(import->bounds.bytes));
	json_put(orders, "environment", json_text(bytes_of(import->environment ?: "")));
	json_put(orders, "command", json_text(bytes_of(import->command ?: "")));
	json_put(orders, "renames", json_text(bytes_of(import->renames ?: "")));
	return orders;
}

static void *run_job(void *context)
{
	struct shift *shift = context;

	shift->runner.run(shift->runner.context, &shift->job, &shift->result, 1, NULL, NULL);
	shutdown(shift->their_fd, SHUT_RDWR);
	return NULL;
}

/* Returns as frames_receive() does, once the sandbox has ended. */
static int work_shift(struct import *import, struct shift *shift, char place[FRAMES_PLACE_SIZE], struct error *err)
{
	int link[2];
	pthread_t thread;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) < 0)
		return error_set(err, errno, "make a socket for the converter");
	auto_close int our_fd = link[0], their_fd = link[1];

	shift->their_fd = their_fd;
	shift->job.caller_fd = &shift->their_fd;
	if ((errno = pthread_create(&thread, NULL, run_job, shift)))
		return error_set(err, errno, "start a thread");
	int status = frames_receive(import, our_fd, place, err);

	/* If it is still at work, its next frame ends it. */
	shutdown(our_fd, SHUT_RDWR);
	pthread_join(thread, NULL);
	return status;
}

static int explain_silence(const struct result *result, const char *place, struct error *err)
{
	enum reason reason = result_reason(result);
	struct bytes last = lines_last(text_trim(buffer_bytes(&result->run.err)));

	if (result->faulted) {
		error_set(err, 0, "the converter's sandbox failed: %s", result->fault.text);
		return error_coded(err, EIO);
	}
	if (result->cancelled)
		return error_set(err, ECANCELED, "go on with the import");
	if (reason == REASON_MEMORY_LIMIT)
		error_set(err, 0, "reading it needs more memory than import_memory_mb allows");
	else
		error_set(err, 0, "the converter stopped (%s) %.*s", reason_name(reason) ?: "too early", SHOWN(last));
	return *place ? error_wrap(err, "at or after %s", place) : -1;
}

static int work_shifts(struct import *import, const struct source *source, struct shift *shift, bool may_decline,
		       struct error *err)
{
	for (;;) {
		auto_json json_object *orders = orders_of(import, source, may_decline);
		const char *argument = json_object_to_json_string(orders);
		char place[FRAMES_PLACE_SIZE] = "";
		int64_t first_row = import->at.row;

		shift->job.args = &argument;

		int status = work_shift(import, shift, place, err);

		bool again = status == FRAMES_CUT_SHORT && !shift->result.faulted && import->at.row > first_row &&
			     result_reason(&shift->result) == REASON_TIME_LIMIT;
		if (status == FRAMES_CUT_SHORT)
			status = explain_silence(&shift->result, place, err);
		result_free(&shift->result);
		if (!again)
			return status;
	}
}

/* Returns a descriptor that a sandbox may be lent. Through /proc it could change a file that anyone may write to. */
static int open_to_lend(const struct config *config, const struct source *source, struct error *err)
{
	struct stat st;

	if (fstat(source->fd, &st) == 0 && !(st.st_mode & S_IWOTH)) {
		int fd = fcntl(source->fd, F_DUPFD_CLOEXEC, 0);

		return fd < 0 ? error_set(err, errno, "lend it to the converter") : fd;
	}
	auto_close int copy_fd = io_spill_file(config->instance.state_dir);
	int fd = copy_fd < 0 || io_copy(copy_fd, source->fd, source->size) < 0 ? -1 : io_reopen_to_read(copy_fd);

	return fd < 0 ? error_set(err, errno, "copy it for the converter") : fd;
}

int converter_run(struct import *import, const struct source *source, bool may_decline, struct error *err)
{
	auto_arena struct arena arena = {0};
	auto_close int lent_fd = open_to_lend(import->config, source, err);
	struct shift shift = {.job = {.language = choose_language(import->config, may_decline),
				      .code = TEXT(PROGRAM),
				      .loans = &(struct job_loan){.fd = lent_fd},
				      .loan_count = 1,
				      .arg_count = 1,
				      .run_us = SHIFT_US,
				      .memory_bytes = import->config->import_memory_mb * MIB}};

	if (lent_fd < 0)
		return -1;
	add_modules(&arena, &shift.job);
	if (arena.failed)
		return error_set(err, ENOMEM, "prepare the converter");
	if (import->hooks.open_runner(import->hooks.context, &shift.job, &shift.runner, err) < 0)
		return may_decline && err->code == ENOTSUP ? CONVERTER_DECLINED : -1;
	return work_shifts(import, source, &shift, may_decline, err);
}
