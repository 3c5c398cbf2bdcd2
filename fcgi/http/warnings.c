#include "fcgi/http/warnings.h"

#include "datasets/fields/spelling.h"
#include "fcgi/http/query.h"

#define MOST_WARNINGS 100
/* Past this only new names are listed, so that a note on each of many cases cannot crowd out a slip in the last. */
#define MOST_WITH_REPEATS 50
/* nginx keeps all of a reply's headers in one page. */
#define MOST_HEADER_BYTES 1024
#define ANY_DEPTH 8
/* Fusion's clients send whole rows, results and options, of which a route needs a few members. */
#define FUSION_DEPTH 1

struct collection {
	json_object *list, *names;
	size_t unlisted;
};

/* Starts a warning in `text`, or counts it and returns false. */
static bool begin(struct collection *collection, const char *path, struct bytes key, struct buffer *text)
{
	if (!collection->list) {
		collection->list = json_object_new_array();
		collection->names = json_object_new_object();
	}
	size_t count = json_object_array_length(collection->list);
	auto_buffer struct buffer shown = {0};

	if (count < MOST_WARNINGS - 1)
		spelling_append_key(key, &shown);
	if (!shown.size ||
	    (count >= MOST_WITH_REPEATS && json_object_object_get_ex(collection->names, shown.data, NULL))) {
		collection->unlisted++;
		return false;
	}
	json_object_object_add(collection->names, shown.data, NULL);
	buffer_printf(text, "%s%s was ignored", path, shown.data);
	return true;
}

static void add_member(const struct ignored *ignored, void *context)
{
	struct collection *collection = context;
	auto_buffer struct buffer text = {0};

	if (!begin(collection, ignored->path, bytes_of(ignored->key), &text))
		return;
	spelling_explain(ignored, &text);
	json_object_array_add(collection->list, json_text(buffer_bytes(&text)));
}

static void add_parameters(const struct request *request, struct collection *collection)
{
	struct bytes rest = bytes_of(request_param(request, "QUERY_STRING")), name;

	while (query_next_ignored(request, &rest, &name)) {
		auto_buffer struct buffer text = {0};

		if (!begin(collection, "", name, &text))
			continue;
		query_explain(request, name, &text);
		json_object_array_add(collection->list, json_text(buffer_bytes(&text)));
	}
}

void warnings_collect(struct request *request)
{
	struct collection collection = {0};
	auto_buffer struct buffer rest = {0};

	if (request->warned || !request->route)
		return;
	request->warned = true;
	add_parameters(request, &collection);
	spelling_each_ignored(request->body, request->route->flags & ROUTE_FOREIGN ? FUSION_DEPTH : ANY_DEPTH,
			      add_member, &collection);
	for (size_t i = 0; i < json_length(request->work.warnings); i++) {
		collection.list = collection.list ?: json_object_new_array();
		json_object_array_add(collection.list,
				      json_object_get(json_object_array_get_idx(request->work.warnings, i)));
	}
	if (collection.unlisted) {
		buffer_printf(&rest, "%zu more %s ignored", collection.unlisted,
			      collection.unlisted == 1 ? "field was" : "fields were");
		json_object_array_add(collection.list, json_text(buffer_bytes(&rest)));
	}
	json_object_put(collection.names);
	request->warnings = collection.list;
}

void warnings_put(struct request *request, json_object *reply)
{
	json_object *own = json_object_object_get(reply, "warnings");

	warnings_collect(request);
	if (!request->route || (request->route->flags & ROUTE_FOREIGN) || !json_object_is_type(reply, json_type_object))
		return;
	if (json_length(own) && !request->warnings)
		request->warnings = json_object_new_array();
	for (size_t i = 0; i < json_length(own); i++)
		json_object_array_add(request->warnings, json_object_get(json_object_array_get_idx(own, i)));
	if (request->warnings)
		json_put(reply, "warnings", json_object_get(request->warnings));
}

void warnings_headers(struct request *request, struct buffer *out)
{
	warnings_collect(request);
	for (size_t i = 0; request->warnings && i < json_object_array_length(request->warnings); i++) {
		struct bytes text = json_bytes(json_object_array_get_idx(request->warnings, i));

		if (out->size + text.size > MOST_HEADER_BYTES)
			return;
		buffer_append_text(out, "X-Warning: ");
		for (size_t at = 0; at < text.size; at++)
			buffer_append(out, (unsigned char)text.data[at] < 0x80 ? text.data + at : "?", 1);
		buffer_append_text(out, "\r\n");
	}
}
