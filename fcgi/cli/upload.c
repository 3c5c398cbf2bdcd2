/* `dataset add --url`: sends each file as one part of POST datasets/NAME/import. The server says which part it needs
 * next, so an upload that was interrupted goes on from there. */
#include "fcgi/cli/addition.h"
#include "fcgi/cli/client.h"

#include <stdio.h>

#define NO_PART (-1)
/* The end of a path is what tells files apart. */
#define SENT_NAME_BYTES 150

struct upload {
	struct addition *addition;
	struct client client;
	int64_t part;
};

static void append_parameter(struct buffer *out, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	buffer_printf(out, "&%s=", name);
	client_append_escaped(out, value);
}

static const char *end_of(const char *path)
{
	return path + (strlen(path) > SENT_NAME_BYTES ? strlen(path) - SENT_NAME_BYTES : 0);
}

static void build_route(const struct upload *upload, struct buffer *route)
{
	const struct addition *addition = upload->addition;
	const struct invocation *call = addition->call;

	buffer_append_text(route, "datasets/");
	client_append_escaped(route, addition->name);
	buffer_printf(route, "/import?upload=%s&parts=%zu", addition->set.sha256, addition->sources.count);
	append_parameter(route, "mode", cli_flag(call, "replace") ? "replace" : "create");
	append_parameter(route, "skip_bad", cli_flag(call, "skip-bad") ? "true" : NULL);
	append_parameter(route, "type", cli_flag(call, "type"));
	append_parameter(route, "ignore_columns", cli_flag(call, "ignore-columns"));
	append_parameter(route, "rename_columns", cli_flag(call, "rename-columns"));
	append_parameter(route, "environment", cli_flag(call, "environment"));
	append_parameter(route, "command", cli_flag(call, "command"));
	if (upload->part == NO_PART)
		return;
	buffer_printf(route, "&part=%lld", (long long)upload->part);
	append_parameter(route, "filename", end_of(addition->sources.at[upload->part].name));
}

static void show_progress(void *context, int64_t sent)
{
	const struct upload *upload = context;
	struct addition *addition = upload->addition;
	int64_t size = addition->sources.at[upload->part].size, before = addition_bytes_before(addition, upload->part);

	progress_draw(&addition->bar, before + sent, addition->size, "%lld/%lld MiB sent%s",
		      (long long)((before + sent) / MIB), (long long)(addition->size / MIB),
		      sent == size ? ", importing" : "");
}

static int send_part(struct upload *upload, json_object **reply, struct error *err)
{
	const struct source *source = upload->part == NO_PART ? NULL : &upload->addition->sources.at[upload->part];
	struct client_file file = {.fd = -1};
	auto_buffer struct buffer route = {0};

	if (source)
		file = (struct client_file){source->fd, source->size, .progress = show_progress, .context = upload};
	build_route(upload, &route);

	int status = client_send_file(&upload->client, buffer_bytes(&route).data, &file, reply, err);
	json_object *detail = json_object_object_get(*reply, "detail");

	if (status < 0)
		return -1;
	if (status == 200 && !detail)
		return 0;
	/* A long import has been answered with 200 before it fails. */
	if (status == 200 || status == 400)
		return error_set(err, 0, "%s", json_object_get_string(detail) ?: "the server refused it");
	return client_refusal(status, *reply, err);
}

int addition_upload(struct addition *addition, struct error *err)
{
	struct upload upload = {addition, .part = NO_PART};

	if (cli_flag(addition->call, "account"))
		return error_set(err, 0, "through a server the key says whose the dataset is: leave out --account");
	if (client_init(&upload.client, addition->call, err) < 0)
		return -1;
	for (;;) {
		auto_json json_object *reply = NULL;

		if (send_part(&upload, &reply, err) < 0)
			return -1;

		json_object *next = json_object_object_get(reply, "next_part");
		int64_t part = json_object_get_int64(next);

		if (!next) {
			addition->report = json_object_get(reply);
			return 0;
		}
		if (part <= upload.part || part >= (int64_t)addition->sources.count)
			return error_set(err, 0, "the server no longer has the earlier files; run this again");
		if (upload.part == NO_PART && part)
			printf("Resuming after %lld of %zu files.\n", (long long)part, addition->sources.count);
		upload.part = part;
	}
}
