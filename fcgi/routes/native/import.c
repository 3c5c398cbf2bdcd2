/* POST datasets/NAME/import. With `upload`, several requests make one dataset, and each brings one of its parts. */
#include "core/base/clock.h"
#include "core/base/io.h"
#include "datasets/import/checksum.h"
#include "datasets/import/reader.h"
#include "fcgi/execution/execution.h"
#include "fcgi/http/query.h"
#include "fcgi/http/spool.h"
#include "fcgi/routes/native/routes.h"

#include <pthread.h>
#include <stdio.h>

#define MOST_PARTS 100000
#define NO_PART (-1)
/* Of one account in one worker. Each holds a file that no quota counts. */
#define MOST_AT_ONCE 4
#define LOOK_EVERY_US (100 * MS_US)

struct importing {
	LIST_ENTRY(importing) link;
	struct request *request;
	struct import import;
	char name[DATASET_NAME_SIZE + 1], type[64], may_drop[1024], filename[256], environment[256], command[2048];
	char renames[1024];
	int64_t part, looked_us;
	struct execution execution;
	enum reason reason; /* of the converter's last run */
};

static LIST_HEAD(, importing) in_progress;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static bool enter(struct importing *own)
{
	struct work *work = &own->request->work;
	const struct importing *other;
	size_t count = 0;

	pthread_mutex_lock(&mutex);
	LIST_FOREACH (other, &in_progress, link)
		count += other->request->work.caller.account.id == work->caller.account.id;
	if (count < MOST_AT_ONCE)
		LIST_INSERT_HEAD(&in_progress, own, link);
	pthread_mutex_unlock(&mutex);
	return count < MOST_AT_ONCE ||
	       work_deny(work, DENIAL_TOO_MANY, "too_many_imports", "The account has too many imports in progress");
}

static void leave(struct importing *own)
{
	pthread_mutex_lock(&mutex);
	LIST_REMOVE(own, link);
	pthread_mutex_unlock(&mutex);
}

static bool refuse_parameter(struct request *request, const char *name, const char *rule)
{
	return work_deny(&request->work, DENIAL_INVALID, "bad_request", "%s must be %s", name, rule);
}

static bool read_text(struct request *request, const char *name, char *value, size_t size)
{
	return query_read(request, name, value, size) >= 0 ||
	       refuse_parameter(request, name, "shorter, and well escaped");
}

/* *choice is the word's place among `words`, and stays as it is if there is none. */
static bool read_choice(struct request *request, const char *name, const char *words, int *choice)
{
	struct bytes rest = bytes_of(words), word;
	char value[16], rule[64];
	int found = query_read(request, name, value, sizeof value);

	for (int i = 0; found > 0 && bytes_next_word(&rest, &word); i++)
		if (text_among_folded(bytes_of(value), text_string(&request->work.validation.arena, word))) {
			*choice = i;
			return true;
		}
	snprintf(rule, sizeof rule, "one of: %s", words);
	return !found || refuse_parameter(request, name, rule);
}

static bool read_number(struct request *request, const char *name, int64_t least, int64_t most, int64_t *number)
{
	char value[16], *end = value, rule[64];
	int found = query_read(request, name, value, sizeof value);

	if (found > 0)
		*number = strtoll(value, &end, 10);
	snprintf(rule, sizeof rule, "from %lld to %lld", (long long)least, (long long)most);
	return !found || (found > 0 && !*end && *number >= least && *number <= most) ||
	       refuse_parameter(request, name, rule);
}

static bool read_query(struct importing *own)
{
	struct request *request = own->request;
	struct import *import = &own->import;
	int mode = DRAFT_ADD, skip_bad = 0;

	import->part_count = 1;
	own->part = NO_PART;
	if (!read_choice(request, "mode", "create replace add", &mode) ||
	    !read_choice(request, "skip_bad", "false true 0 1", &skip_bad) ||
	    !read_text(request, "type", own->type, sizeof own->type) ||
	    !read_text(request, "ignore_columns", own->may_drop, sizeof own->may_drop) ||
	    !read_text(request, "rename_columns", own->renames, sizeof own->renames) ||
	    !read_text(request, "environment", own->environment, sizeof own->environment) ||
	    !read_text(request, "command", own->command, sizeof own->command) ||
	    !read_text(request, "filename", own->filename, sizeof own->filename) ||
	    !read_text(request, "upload", import->set.sha256, sizeof import->set.sha256) ||
	    !read_number(request, "parts", 1, MOST_PARTS, &import->part_count) ||
	    !read_number(request, "part", 0, import->part_count - 1, &own->part))
		return false;
	import->mode = (enum draft_mode)mode;
	import->skip_bad = skip_bad % 2;
	import->type = *own->type ? own->type : NULL;
	import->environment = own->environment;
	import->command = own->command;
	import->renames = own->renames;
	import->columns.may_drop = own->may_drop;
	import->resumable = *import->set.sha256;
	if (!import->resumable)
		own->part = 0;
	return import->resumable || import->part_count == 1 || refuse_parameter(request, "upload", "given with parts");
}

/* Keeps the connection alive, and notices that the client has gone. */
static bool going_on(void *context, __attribute__((unused)) const struct import *import)
{
	struct importing *own = context;

	if (clock_now_us() - own->looked_us < LOOK_EVERY_US)
		return true;
	own->looked_us = clock_now_us();
	reply_keep_alive(own->request);
	return !io_wait(own->request->fcgi.ipcFd, POLLRDHUP, 0);
}

static void while_hashing(void *own, __attribute__((unused)) int64_t done_bytes)
{
	going_on(own, NULL);
}

static bool reserve(void *context, size_t bytes)
{
	struct work *work = &((struct importing *)context)->request->work;

	return bytes <= work->held.bytes || budget_hold(&work->held, bytes, clock_now_us());
}

static void run_converter(void *context, const struct job *jobs, struct result *results, size_t count,
			  job_finished *finished, void *finished_context)
{
	struct importing *own = context;

	execution_run(&own->execution, jobs, results, count, finished, finished_context);
	own->reason = result_reason(results);
}

static int open_runner(void *context, struct job *job, struct runner *runner, struct error *err)
{
	struct importing *own = context;
	struct work *work = &own->request->work;
	int64_t arrived_us = work->arrived_us;

	*runner = (struct runner){run_converter, own};
	/* The time that the body took to arrive is no sign of overload. */
	work->arrived_us = clock_now_us();

	bool started = own->execution.started || execution_begin(&own->execution, work, job->language);

	work->arrived_us = arrived_us;
	return started ? 0 : error_set(err, EAGAIN, "start the converter");
}

static void end_execution(struct importing *own)
{
	struct error unused;

	/* If this fails, the worker closes the record later. The rows are sound either way. */
	if (own->execution.started)
		execution_end(&own->execution, own->execution.faulted, own->reason, &unused);
}

static void refuse(struct request *request, const struct error *why)
{
	struct work *work = &request->work;

	if (work->denial)
		return;
	if (!why->code)
		work_deny(work, DENIAL_INVALID, "invalid_file", "%s", why->text);
	else if (why->code == EEXIST || why->code == EBUSY)
		reply_error(request, 409, "conflict", "%s", why->text);
	else if (why->code == EDQUOT)
		work_deny(work, DENIAL_TOO_LARGE, "storage_quota", "%s", why->text);
	else if (why->code == ENOTSUP)
		work_deny(work, DENIAL_UNAVAILABLE, "runtime_unavailable", "%s", why->text);
	else
		work_deny(work, DENIAL_BUSY, "import_interrupted", "%s", why->text);
}

/* Returns 1 once the dataset is whole, 0 if it needs another part, or -1. */
static int import_body(struct importing *own, const struct source *source, struct error *err)
{
	struct import *import = &own->import;
	const struct checksum_hooks hooks = {import->most_bytes, while_hashing, own, .of_text = false};

	if ((!import->resumable && sources_checksum(source, 1, &hooks, import->set.sha256, err) < 0) ||
	    import_begin(import, err) < 0)
		return -1;
	if (import->had_already)
		return 1;

	int status = own->part == import->at.part ? reader_add_part(import, source, err) : 0;

	end_execution(own);
	if (status < 0 || import->at.part < import->part_count)
		return status;
	return import_publish(import, err) < 0 ? -1 : 1;
}

static void serve(struct importing *own)
{
	struct request *request = own->request;
	struct import *import = &own->import;
	int64_t quota = writer_quota_bytes(import->config, import->account);
	auto_close int written_fd =
		spool_body(request, min64(import->most_bytes, quota ?: INT64_MAX),
			   quota && quota < import->most_bytes ? "the account's storage quota" : "max_import_mb");
	struct source source = {.fd = -1};
	struct error err;

	if (written_fd < 0)
		return;
	snprintf(import->set.source, sizeof import->set.source, "%s", own->filename);

	int status =
		source_of_written(&source, own->filename, written_fd, &err) < 0 ? -1 : import_body(own, &source, &err);
	json_object *reply = status > 0 ? import_report(import) : NULL;

	close_fd(&source.fd);
	if (status < 0)
		import_fail(import, &err);
	/* Before the reply, so that the client's next part finds the draft free. */
	import_end(import);
	if (status < 0)
		refuse(request, &err);
	else
		reply_json(request, 200, reply ?: json_pair("next_part", json_object_new_int64(import->at.part)));
}

void route_import(struct request *request)
{
	struct work *work = &request->work;
	const struct config *config = work->config;
	struct importing own = {.request = request};
	struct error err;

	snprintf(own.name, sizeof own.name, "%.*s", (int)strcspn(request->argument, "/"), request->argument);
	own.import = (struct import){
		config,
		work->store,
		&work->caller.account,
		own.name,
		.most_bytes = config->max_import_mb * MIB,
		.bounds = {(size_t)(config->max_body_mb * MIB), config->max_json_containers, reserve, &own},
		.hooks = {&own, open_runner, going_on}};
	if (!read_query(&own))
		return;
	if (row_choose_dataset(&own.import.dataset, own.name, own.import.type, &err) < 0) {
		work_deny(work, DENIAL_INVALID, "bad_request", "%s", err.text);
	} else if (enter(&own)) {
		serve(&own);
		leave(&own);
	}
}
