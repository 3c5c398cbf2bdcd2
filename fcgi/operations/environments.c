#include "fcgi/operations/environments.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/protocol/parcel.h"
#include "datasets/fields/environment.h"
#include "datasets/storage/environments.h"
#include "datasets/storage/writer.h"
#include "fcgi/execution/environment.h"
#include "fcgi/operations/sessions.h"

#include <stdio.h>

#define BUILDER "/bin/sh {assets}/environment-build.sh "
#define SETUP_PATH "/tmp/setup.sh"
/* The end of a longer log is kept, since that says why a build failed. */
#define LOG_BYTES 65536
/* Of base64. The files of a larger recipe are kept by name alone. */
#define RECIPE_FILES_BYTES ((size_t)256 * 1024)

struct recipe {
	struct job job;
	int64_t time_us;
	struct job_file setup;
	char command[sizeof BUILDER + sizeof((struct language *)NULL)->install];
};

/* A shell would take a byte-order mark, or the carriage return of a line, for part of a command. */
static void field_script(struct validation *validation, json_object *value, void *target)
{
	struct bytes text = {0};
	struct buffer script = {0};

	field_code(validation, value, &text);
	text_skip(&text, BYTE_ORDER_MARK);
	for (size_t i = 0; i < text.size; i++)
		if (text.data[i] != '\r' || (i + 1 < text.size && text.data[i + 1] != '\n'))
			buffer_append(&script, text.data + i, 1);
	*(struct bytes *)target = arena_keep(&validation->arena, &script);
}

static bool read_recipe(struct work *work, json_object *body, struct recipe *recipe)
{
	static const struct field fields[] = {
		{"language", field_language, offsetof(struct recipe, job.language), false},
		{"setup", field_script, offsetof(struct recipe, setup.data), false},
		{"timeout", field_timeout, offsetof(struct recipe, time_us), false},
		{"memory_limit_MB", field_memory, offsetof(struct recipe, job.memory_bytes), false},
		{0},
	};
	struct job *job = &recipe->job;

	*recipe = (struct recipe){work->allowance.job, work->allowance.most_us, .setup.path = SETUP_PATH};
	fields_read(&work->validation, body, fields, recipe);
	if (!sessions_read_contents(work, body, job))
		return false;
	snprintf(recipe->command, sizeof recipe->command, BUILDER "%s", job->command ?: "");
	job->command = recipe->command;
	job->run_us = recipe->time_us;
	job->run_files = &recipe->setup;
	job->run_file_count = recipe->setup.data.size > 0;
	job->survey = COLLECT_ENVIRONMENT;
	return true;
}

/* The fields of a body that has been read, for whoever builds it again. */
static json_object *recipe_to_keep(json_object *body)
{
	static const char *const names[] = {"language", "packages", "setup", "timeout", "memory_limit_MB"};
	json_object *kept = json_object_new_object(), *files = json_object_object_get(body, "files");
	json_object *small = json_object_new_object(), *large = json_object_new_array();
	size_t room = RECIPE_FILES_BYTES;

	for (size_t i = 0; i < COUNT(names); i++)
		if (json_object_object_get(body, names[i]))
			json_put(kept, names[i], json_object_get(json_object_object_get(body, names[i])));
	json_put(kept, "files", small);
	json_put(kept, "omitted_files", large);
	if (!json_object_is_type(files, json_type_object))
		return kept;
	json_object_object_foreach (files, path, content) {
		size_t size = (size_t)json_object_get_string_len(content);

		if (size > room)
			json_object_array_add(large, json_word(path));
		else if (content && json_object_object_add(small, path, json_object_get(content)) == 0)
			room -= size;
	}
	return kept;
}

static json_object *describe(const struct stored_environment *stored, int64_t viewer)
{
	json_object *reply = json_pair("name", json_word(stored->name));

	json_put(reply, "status", json_word(stored->state));
	json_put(reply, "usable", json_object_new_boolean(stored->usable));
	json_put(reply, "image", json_word(stored->image));
	json_put(reply, "shared", json_object_new_boolean(stored->owner != viewer));
	json_put(reply, "size_bytes", json_object_new_int64(stored->size));
	json_put(reply, "created_at", json_time(stored->created_us));
	return reply;
}

struct listing {
	int64_t viewer;
	json_object *list;
	bool with_logs, with_recipes;
};

static void append(const struct stored_environment *stored, void *context)
{
	static const struct json_limits limits = {8, INT32_MAX, JSON_STRICT};
	const struct listing *listing = context;
	json_object *reply = describe(stored, listing->viewer), *recipe;

	if (listing->with_logs)
		json_put(reply, "log", json_text(stored->log));
	if (listing->with_recipes && stored->owner == listing->viewer && stored->recipe.size &&
	    json_parse(stored->recipe, &limits, &recipe, &(struct json_problem){0}) == 0)
		json_put(reply, "recipe", recipe);
	json_object_array_add(listing->list, reply);
}

static json_object *show(struct work *work, const char *name, bool with_recipe)
{
	auto_json json_object *list = json_object_new_array();
	struct listing listing = {work->caller.account.id, list, true, with_recipe};
	struct error err;
	int found = environments_list(work->store, listing.viewer, name, append, &listing, &err);

	return work_found(work, found, &err, "environment") ? json_object_get(json_object_array_get_idx(list, 0))
							    : NULL;
}

json_object *environments_show(struct work *work, const char *name)
{
	/* A script may hold what the environment does not show. */
	return show(work, name, work->caller.scope >= SCOPE_FULL);
}

json_object *environments_show_all(struct work *work)
{
	auto_json json_object *list = json_object_new_array();
	struct listing listing = {work->caller.account.id, list, false, false};
	struct error err;
	int found = environments_list(work->store, listing.viewer, NULL, append, &listing, &err);

	return work_stored(work, found, &err) ? json_pair("environments", json_object_get(list)) : NULL;
}

json_object *environments_delete(struct work *work, const char *name)
{
	struct error err;
	int found = environment_delete(work->config, work->store, work->caller.account.id, name, &err);

	return work_found(work, found, &err, "environment of this account's own")
		       ? json_pair("deleted", json_word(name))
		       : NULL;
}

/* Takes what a function of store/environments.h returned for the draft. */
static bool goes_on(struct work *work, int status, const struct error *err)
{
	if (status < 0 && err->code == EDQUOT)
		return work_deny(work, DENIAL_TOO_LARGE, "storage_quota", "%s", err->text);
	return work_stored(work, status, err) &&
	       (status || work_deny(work, DENIAL_CONFLICT, "environment_deleted",
				    "The environment was deleted while it was being built"));
}

static void write_log(const struct config *config, const struct result *result, struct buffer *log)
{
	const struct step *run = &result->run;
	size_t skipped = run->out.size > LOG_BYTES ? run->out.size - LOG_BYTES : 0;
	enum reason reason = result_reason(result);

	if (skipped)
		buffer_printf(log, "[%zu earlier bytes are left out]\n", skipped);
	buffer_append(log, buffer_bytes(&run->out).data + skipped, run->out.size - skipped);
	if (reason == REASON_NONE && !result->surveyed.size)
		reason = REASON_OUTPUT_LIMIT;
	if (reason != REASON_NONE && log->size && log->data[log->size - 1] != '\n')
		buffer_append_text(log, "\n");
	if (reason == REASON_EXIT_CODE)
		buffer_printf(log, "The build exited with %d.\n", run->code);
	else if (reason == REASON_OUTPUT_LIMIT)
		buffer_printf(log,
			      "The build printed too much, or left more than %lld MiB or a path of over %d bytes.\n",
			      (long long)config->max_scratch_mb, SANDBOX_PATH_SIZE - 1);
	else if (reason != REASON_NONE)
		buffer_printf(log, "The build was stopped: %s.\n", reason_name(reason));
}

static bool refuse_fault(struct work *work, const struct error *err)
{
	log_line("%s: %s", work->id, err->text);
	return work_deny(work, DENIAL_UNAVAILABLE, "sandbox_error", "The environment could not be built: %s",
			 err->text);
}

static bool store_files(struct work *work, struct environment_draft *draft, const struct spill *built)
{
	struct bytes parcel;
	struct error err;

	if (parcel_map(built->fd, 0, &parcel) < 0) {
		error_set(&err, errno, "map its files");
		return refuse_fault(work, &err);
	}
	draft->size = environment_parcel_bytes(parcel);
	if (goes_on(work, environments_reserve(work->store, draft, &err), &err)) {
		auto_close int folder_fd = environment_create(work->config, draft->version, &err);

		if (folder_fd < 0 || environment_write(folder_fd, parcel, &err) < 0)
			refuse_fault(work, &err);
	}
	parcel_unmap(parcel, 0);
	return !work->denial;
}

static enum environment_end build(struct work *work, const struct job *job, struct environment_draft *draft,
				  struct buffer *log)
{
	auto_result struct result result = {0};

	if (!execution_of_job(work, job, &result) || (result.faulted && !refuse_fault(work, &result.fault)))
		return ENVIRONMENT_DROPPED;
	if (result.cancelled) {
		work_deny(work, DENIAL_UNAVAILABLE, "cancelled", "The build was cancelled");
		return ENVIRONMENT_DROPPED;
	}
	write_log(work->config, &result, log);
	draft->log = buffer_bytes(log);
	if (result_reason(&result) != REASON_NONE || !result.surveyed.size)
		return ENVIRONMENT_FAILED;
	return store_files(work, draft, &result.surveyed) ? ENVIRONMENT_READY : ENVIRONMENT_DROPPED;
}

json_object *environments_put(struct work *work, const char *name, json_object *body)
{
	struct environment_draft draft = {work->caller.account.id,
					  writer_quota_bytes(work->config, &work->caller.account), .name = name};
	auto_buffer struct buffer log = {0};
	struct recipe recipe;
	struct error err;

	if (!environment_name_is_valid(bytes_of(name)))
		work_deny(work, DENIAL_INVALID, "bad_name", "An environment's name is " ENVIRONMENT_NAME_RULE);
	if (work->denial || !read_recipe(work, body, &recipe) || !work_allows_environments(work))
		return NULL;
	auto_json json_object *kept = recipe_to_keep(body);

	draft.recipe = json_serialise(kept);
	if (!goes_on(work, environments_begin(work->store, &draft, &err), &err))
		return NULL;
	enum environment_end end = build(work, &recipe.job, &draft, &log);

	if (!goes_on(work, environment_finish(work->config, work->store, &draft, end, &err), &err) || work->denial)
		return NULL;
	json_object *reply = show(work, name, false);

	/* Another build under that name may be under way, or have ended since. */
	if (reply) {
		json_put(reply, "status", json_word(end == ENVIRONMENT_READY ? "ready" : "failed"));
		json_put(reply, "log", json_text(draft.log));
	}
	return reply;
}
