#include "datasets/json/write.h"

#include "core/base/scope.h"
#include "core/base/utf8.h"

#include <json-c/json_visit.h>
#include <stdlib.h>

#define LONGEST_ESCAPE 6

static bool is_plain(char c)
{
	return (unsigned char)c >= ' ' && c != '"' && c != '\\';
}

static size_t escape(char c, char out[LONGEST_ESCAPE])
{
	static const char names[] = {
		['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
	static const char digits[] = "0123456789abcdef";
	char name = names[(unsigned char)c];

	if (name)
		memcpy(out, (char[]){'\\', name}, 2);
	else
		memcpy(out, (char[]){'\\', 'u', '0', '0', digits[c >> 4], digits[c & 15]}, LONGEST_ESCAPE);
	return name ? 2 : LONGEST_ESCAPE;
}

void json_write_string(struct bytes text, json_sink *sink, void *context)
{
	char piece[4096];
	size_t size = 0;

	piece[size++] = '"';
	for (const char *at = text.data, *end = at + text.size; at < end;) {
		int length = (unsigned char)*at < 0x80 ? 1 : utf8_sequence((struct bytes){at, (size_t)(end - at)});

		if (length == 1 && is_plain(*at)) {
			piece[size++] = *at;
		} else if (length == 1) {
			size += escape(*at, piece + size);
		} else if (length > 1) {
			memcpy(piece + size, at, (size_t)length);
			size += (size_t)length;
		} else {
			size += utf8_encode(0xFFFD, piece + size);
		}
		at += abs(length);
		if (size + LONGEST_ESCAPE >= sizeof piece) {
			sink(context, (struct bytes){piece, size});
			size = 0;
		}
	}
	piece[size++] = '"';
	sink(context, (struct bytes){piece, size});
}

/* A reply that repeats what it was given must still be JSON to a strict client. */
static const char *scalar_text(json_object *value)
{
	static const char *const strict[][2] = {{"NaN", "null"}, {"Infinity", "1e999"}, {"-Infinity", "-1e999"}};
	/* Out of memory, this leaves text that no client takes for a result. */
	const char *text = json_object_to_json_string(value) ?: "?";

	for (size_t i = 0; json_object_is_type(value, json_type_double) && i < COUNT(strict); i++)
		if (strcmp(text, strict[i][0]) == 0)
			return strict[i][1];
	return text;
}

void json_write(json_object *value, json_sink *sink, void *context)
{
	const char *separator = "";

	if (json_object_is_type(value, json_type_string)) {
		/* Not json_bytes(), which would repair a copy. */
		json_write_string(
			(struct bytes){json_object_get_string(value), (size_t)json_object_get_string_len(value)}, sink,
			context);
	} else if (json_object_is_type(value, json_type_array)) {
		sink(context, bytes_of("["));
		for (size_t i = 0; i < json_object_array_length(value); i++, separator = ",") {
			sink(context, bytes_of(separator));
			json_write(json_object_array_get_idx(value, i), sink, context);
		}
		sink(context, bytes_of("]"));
	} else if (json_object_is_type(value, json_type_object)) {
		sink(context, bytes_of("{"));
		json_object_object_foreach (value, key, member) {
			sink(context, bytes_of(separator));
			json_write_string(bytes_of(key), sink, context);
			sink(context, bytes_of(":"));
			json_write(member, sink, context);
			separator = ",";
		}
		sink(context, bytes_of("}"));
	} else {
		sink(context, bytes_of(scalar_text(value)));
	}
}

void json_append_piece(void *text, struct bytes piece)
{
	buffer_append(text, piece.data, piece.size);
}

static int add_string(json_object *value, int flags, json_object *parent, const char *key, size_t *index, void *total)
{
	(void)flags, (void)parent, (void)key, (void)index;
	*(size_t *)total += (size_t)json_object_get_string_len(value);
	return JSON_C_VISIT_RETURN_CONTINUE;
}

size_t json_string_bytes(json_object *value)
{
	size_t total = 0;

	json_c_visit(value, 0, add_string, &total);
	return total;
}
