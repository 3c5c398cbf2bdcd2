#include "fcgi/routes/mcp/tools.h"

#include "core/base/asset.h"
#include "core/base/clock.h"
#include "datasets/fields/files.h"
#include "datasets/fields/spelling.h"
#include "fcgi/execution/notes.h"
#include "fcgi/http/reply.h"
#include "fcgi/routes/mcp/watch.h"

#include <stdio.h>

#define MOST_NOTES 10
#define ANY_DEPTH 8

static const struct {
	const char *name;
	tool *perform;
} tools[] = {
	{"run_code", tool_run_code},
	{"judge", tool_judge},
	{"list_languages", tool_list_languages},
	{"open_session", tool_open_session},
	{"run_in_session", tool_run_in_session},
	{"install_packages", tool_install_packages},
	{"write_session_file", tool_write_session_file},
	{"read_session_file", tool_read_session_file},
	{"list_sessions", tool_list_sessions},
	{"close_session", tool_close_session},
};

json_object *tools_describe(const struct work *work, const char *member)
{
	const struct {
		const char *mark;
		int64_t value;
	} limits[] = {
		{"{seconds}", work->allowance.job.run_us / SECOND_US},
		{"{most_seconds}", work->allowance.most_us / SECOND_US},
		{"{mb}", work->allowance.job.memory_bytes / MIB},
		{"{most_mb}", work->allowance.most_mb},
		{"{idle_seconds}", work->config->session_idle_seconds},
	};
	struct bytes text = asset_get("mcp-tools.json");
	auto_arena struct arena arena = {0};
	auto_json json_object *document = NULL;
	char number[24];

	for (size_t i = 0; i < COUNT(limits); i++) {
		snprintf(number, sizeof number, "%lld", (long long)limits[i].value);
		text = text_replace(&arena, text, limits[i].mark, bytes_of(number));
	}
	json_parse(text, &(struct json_limits){32, INT32_MAX, JSON_STRICT}, &document, &(struct json_problem){0});
	return json_object_get(message_member(document, member));
}

void tools_encode_files(json_object *arguments)
{
	json_object *files = spelling_get(arguments, "files");

	if (!json_object_is_type(files, json_type_object))
		return;
	json_object_object_foreach (files, path, text)
		if (json_object_is_type(text, json_type_string))
			json_object_object_add(files, path, files_encode(json_bytes(text)));
}

/* Some models fill in every argument, and give "", 0 or [] for those that they do not mean. These have no other use
 * for such a value. */
static void drop_placeholders(json_object *arguments)
{
	static const char *const names[] = {"language", "function", "compare",         "dataset", "problem",
					    "cases",    "timeout",  "memory_limit_MB", "idle_ttl"};

	for (size_t i = 0; i < COUNT(names); i++) {
		json_object *value = json_object_object_get(arguments, names[i]);
		bool is_zero = json_object_is_type(value, json_type_int) && !json_object_get_int64(value);

		/* A problem's id may be a number. */
		if ((is_zero && strcmp(names[i], "problem") != 0) ||
		    (json_object_is_type(value, json_type_array) && !json_length(value)) ||
		    (json_object_is_type(value, json_type_string) && !json_object_get_string_len(value)))
			json_object_object_del(arguments, names[i]);
	}
}

/* Such as "cases[0].stdin". Its first step is always "body". */
static void append_location(struct buffer *out, json_object *location)
{
	for (size_t i = 1; i < json_length(location); i++) {
		json_object *step = json_object_array_get_idx(location, i);

		if (json_object_is_type(step, json_type_int))
			buffer_printf(out, "[%d]", json_object_get_int(step));
		else
			buffer_printf(out, "%s%.*s", i > 1 ? "." : "", SHOWN(json_bytes(step)));
	}
	buffer_append_text(out, json_length(location) > 1 ? ": " : "");
}

static void explain_problems(struct buffer *out, json_object *problems)
{
	size_t count = json_length(problems);

	buffer_append_text(out, "Nothing was done, because the arguments are not valid:\n");
	for (size_t i = 0; i < count && i < MOST_NOTES; i++) {
		json_object *problem = json_object_array_get_idx(problems, i);

		buffer_append_text(out, "- ");
		append_location(out, message_member(problem, "loc"));
		text_append(out, message_text(problem, "msg"));
		buffer_append_text(out, "\n");
	}
	if (count > MOST_NOTES)
		buffer_printf(out, "- and %zu more\n", count - MOST_NOTES);
}

/* Takes the refusal off the work, so that it is not sent as an HTTP error too. */
static void explain_refusal(struct work *work, struct content *content)
{
	content->is_error = true;
	if (work->denial)
		buffer_printf(&content->text, "Refused (%s): %s\n", work->code, work->detail);
	else
		explain_problems(&content->text, work->validation.problems);
	if (work->denial == DENIAL_BUSY || work->denial == DENIAL_UNAVAILABLE)
		buffer_append_text(&content->text, "The cause is on the server, and not in your code.\n");
	snprintf(work->outcome, sizeof work->outcome, "%s", work->denial ? work->code : "invalid_body");
	work->denial = DENIAL_NONE;
	json_release(&work->validation.problems);
}

struct remarks {
	struct buffer *text;
	size_t count;
};

static void note_ignored(const struct ignored *ignored, void *context)
{
	struct remarks *remarks = context;

	/* Some models must send every argument, and give null for those that they do not mean. */
	if (!ignored->value || remarks->count++ >= MOST_NOTES)
		return;
	buffer_printf(remarks->text, "\nThe argument %s", ignored->path);
	spelling_append_key(bytes_of(ignored->key), remarks->text);
	buffer_append_text(remarks->text, " was ignored");
	spelling_explain(ignored, remarks->text);
}

static json_object *perform(struct message *message, tool *chosen, json_object *arguments)
{
	struct request *request = message->request;
	struct content content = {0};
	struct remarks remarks = {.text = &content.text};
	const struct notes of_request = request->work.notes;
	struct watch watch;

	/* An earlier call of the batch may have opened a session, which is recorded under another name. */
	request->work.route = request->route->path;
	drop_placeholders(arguments);
	notes_read(&request->work, &request->work.notes, arguments, "The argument ");
	watch_begin(&watch, message);
	if (chosen(&request->work, arguments, &content))
		spelling_each_ignored(arguments, ANY_DEPTH, note_ignored, &remarks);
	else
		explain_refusal(&request->work, &content);
	watch_end(&watch);
	request->work.notes = of_request;
	for (size_t i = 0; i < json_length(request->work.warnings); i++)
		buffer_printf(&content.text, "\n%s",
			      json_bytes(json_object_array_get_idx(request->work.warnings, i)).data);
	json_release(&request->work.warnings);
	if (remarks.count > MOST_NOTES)
		buffer_printf(&content.text, "\n%zu more were ignored", remarks.count - MOST_NOTES);
	json_object *result = content_finish(&content);

	/* A cancelled request should get no response, which only a stream can end without. */
	if (watch.cancelled && watch_takes_events(request)) {
		reply_event(request, NULL, NULL);
		json_release(&result);
	}
	return result;
}

json_object *tools_call(struct message *message)
{
	struct bytes name = message_text(message->params, "name");
	auto_json json_object *arguments =
		json_object_get(message_member(message->params, "arguments")) ?: json_object_new_object();

	if (!name.data || !json_object_is_type(arguments, json_type_object)) {
		message_fail(message, 200, RPC_INVALID_PARAMS, "`name` must be a string, and `arguments` an object");
		return NULL;
	}
	for (size_t i = 0; i < COUNT(tools); i++)
		if (text_is(name, tools[i].name))
			return perform(message, tools[i].perform, arguments);
	message_fail(message, 200, RPC_INVALID_PARAMS, "Unknown tool: %.*s", SHOWN(name));
	return NULL;
}
