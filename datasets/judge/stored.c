#include "datasets/judge/stored.h"

#include "core/base/io.h"
#include "core/base/utf8.h"
#include "datasets/fields/spelling.h"
#include "datasets/judge/cases.h"

const struct stored_part stored_parts[] = {{"input", "stdin", "args"}, {"expected", "expected", "expected"}, {0}};

void stored_put(json_object *test, const char *part, const struct blob *blob)
{
	json_object *name = json_pair("hash", json_word(blob->hash));

	json_put(name, "size", json_object_new_int64(blob->size));
	json_put(name, "tidy", json_object_new_boolean(blob->tidy));
	if (!json_object_object_get(test, STORED_KEY))
		json_put(test, STORED_KEY, json_object_new_object());
	json_put(json_object_object_get(test, STORED_KEY), part, name);
}

bool stored_find(json_object *test, const char *part, int64_t owner, struct blob *blob)
{
	json_object *name = json_object_object_get(json_object_object_get(test, STORED_KEY), part);
	json_object *hash = json_object_object_get(name, "hash");

	if (json_object_get_string_len(hash) != BLOB_HASH_SIZE - 1 ||
	    text_span(json_bytes(hash), "0123456789abcdef") != BLOB_HASH_SIZE - 1)
		return false;
	*blob = (struct blob){owner, json_object_get_int64(json_object_object_get(name, "size")),
			      .tidy = json_object_get_boolean(json_object_object_get(name, "tidy"))};
	memcpy(blob->hash, json_bytes(hash).data, BLOB_HASH_SIZE - 1);
	return true;
}

const struct blob *stored_read(struct validation *validation, json_object *test, const char *part)
{
	if (!validation->has_blobs || !json_object_object_get(spelling_get(test, STORED_KEY), part))
		return NULL;

	struct blob *blob = arena_array(&validation->arena, 1, sizeof *blob);

	if (blob && stored_find(test, part, validation->blob_owner, blob))
		return blob;
	validation_report_member(validation, STORED_KEY, "value_error", NULL, "It cannot be read");
	return NULL;
}

void stored_forget(json_object *cases)
{
	for (size_t i = 0; i < json_length(cases); i++) {
		json_object *test = json_object_array_get_idx(cases, i);

		if (!json_object_is_type(test, json_type_object))
			continue;
		json_object_object_foreach (test, key, value) {
			(void)value;
			if (text_among_folded(bytes_of(key), STORED_KEY))
				json_object_object_del(test, key);
		}
	}
}

static enum case_kind kind_of(json_object *row, json_object *test)
{
	return case_respell(test, json_object_object_get(row, "function")).kind;
}

bool stored_holds_json(json_object *row, json_object *test)
{
	/* Not kind_of(), which may rename members while the caller walks them. A stored case has its own names. */
	return json_object_object_get(test, "args") ||
	       (json_object_object_get(row, "function") && !json_object_object_get(test, "stdin"));
}

bool stored_find_member(json_object *test, const char *member, int64_t owner, struct blob *blob)
{
	const char *input = json_object_object_get(test, "args") ? "args" : "stdin";

	return (strcmp(member, input) == 0 && stored_find(test, "input", owner, blob)) ||
	       (strcmp(member, "expected") == 0 && stored_find(test, "expected", owner, blob));
}

static void omit(json_object *test, const char *member, int64_t size)
{
	if (!json_object_is_type(json_object_object_get(test, STORED_OMITTED_KEY), json_type_object))
		json_put(test, STORED_OMITTED_KEY, json_object_new_object());
	json_put(json_object_object_get(test, STORED_OMITTED_KEY), member, json_object_new_int64(size));
	json_object_object_del(test, member);
}

struct bytes stored_inline_text(json_object *row, json_object *test, const char *member)
{
	json_object *value;

	if (!json_object_object_get_ex(test, member, &value))
		return (struct bytes){0};
	if (kind_of(row, test) == CASE_FUNCTION)
		return value ? json_serialise(value) : TEXT("null");
	if (!json_object_is_type(value, json_type_string))
		return TEXT("");
	/* Not json_bytes(), which would repair it. */
	return (struct bytes){json_object_get_string(value), (size_t)json_object_get_string_len(value)};
}

void stored_omit(json_object *row, json_object *test, int64_t *room_bytes)
{
	static const char *const members[] = {"stdin", "args", "test", "expected", "also_accepted"};
	bool is_json = test && kind_of(row, test) == CASE_FUNCTION;

	for (size_t i = 0; test && i < COUNT(members); i++) {
		struct bytes text = stored_inline_text(row, test, members[i]);
		struct blob blob;

		if (!text.data)
			continue;
		if (stored_find_member(test, members[i], 0, &blob))
			omit(test, members[i], blob.size);
		else if ((int64_t)text.size >= min64(*room_bytes, BLOB_LEAST_BYTES) ||
			 utf8_valid_prefix(text) < text.size || (is_json && compare_json_has_non_finite(text)))
			omit(test, members[i], (int64_t)text.size);
		else
			*room_bytes -= (int64_t)text.size;
	}
	if (test)
		json_object_object_del(test, STORED_KEY);
}

static json_object *value_of(const struct config *config, const struct blob *blob, bool is_json)
{
	const struct json_limits limits = {config->max_json_depth, config->max_json_containers, JSON_STRICT};
	auto_buffer struct buffer text = {0};
	auto_close int fd = blob_open(config, blob, &(struct error){0});
	json_object *value = NULL;

	if (fd < 0 || io_read_all(fd, (size_t)blob->size, &text) < 0)
		return NULL;
	if (!is_json)
		return json_text(buffer_bytes(&text));
	return json_parse(buffer_bytes(&text), &limits, &value, &(struct json_problem){0}) == 0 ? value : NULL;
}

void stored_restore(const struct config *config, int64_t owner, json_object *row, json_object *test,
		    int64_t *room_bytes)
{
	bool is_json = stored_holds_json(row, test);

	for (const struct stored_part *part = stored_parts; part->name; part++) {
		const char *member = is_json ? part->of_function : part->of_stdin;
		struct blob blob;

		if (!stored_find(test, part->name, owner, &blob))
			continue;

		json_object *value = blob.size <= *room_bytes ? value_of(config, &blob, is_json) : NULL;

		if (value) {
			json_put(test, member, value);
			*room_bytes -= blob.size;
		} else {
			omit(test, member, blob.size);
		}
	}
	json_object_object_del(test, STORED_KEY);
}
