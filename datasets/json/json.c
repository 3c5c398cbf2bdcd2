#include "datasets/json/json.h"

#include "core/base/utf8.h"
#include "datasets/json/write.h"

#include <stdlib.h>

#define LONG_TEXT_BYTES 65536

void json_release(json_object **value)
{
	json_object_put(*value);
	*value = NULL;
}

/* The user data of a string whose repair was put off. */
static char unrepaired;

static void repair(json_object *string)
{
	auto_buffer struct buffer repaired = {0};

	json_object_set_serializer(string, NULL, NULL, NULL);
	utf8_repair(json_bytes(string), &repaired);
	if (repaired.failed || !json_object_set_string_len(string, repaired.data, (int)repaired.size))
		abort();
}

struct bytes json_bytes(json_object *string)
{
	if (json_object_get_userdata(string) == &unrepaired)
		repair(string);
	return (struct bytes){json_object_get_string(string), (size_t)json_object_get_string_len(string)};
}

static void append_piece(void *text, struct bytes piece)
{
	if (printbuf_memappend(text, piece.data, (int)piece.size) < 0)
		abort();
}

static int write_repaired(json_object *string, struct printbuf *text, int level, int flags)
{
	(void)level, (void)flags;
	json_write(string, append_piece, text);
	return 0;
}

json_object *json_text(struct bytes text)
{
	auto_buffer struct buffer repaired = {0};
	bool is_long = text.size > LONG_TEXT_BYTES, damaged = utf8_valid_prefix(text) < text.size;

	if (damaged && !is_long) {
		utf8_repair(text, &repaired);
		text = buffer_bytes(&repaired);
	}
	json_object *string = json_object_new_string_len(text.size ? text.data : "", (int)text.size);

	/* A reply with output missing would be a wrong verdict. The supervisor replaces this process. */
	if (!string || repaired.failed)
		abort();
	if (damaged && is_long)
		json_object_set_serializer(string, write_repaired, &unrepaired, NULL);
	return string;
}

json_object *json_word(const char *text)
{
	return text ? json_text(bytes_of(text)) : NULL;
}

void json_put(json_object *object, const char *name, json_object *value)
{
	json_object_object_add_ex(object, name, value, JSON_C_OBJECT_KEY_IS_CONSTANT);
}

json_object *json_pair(const char *name, json_object *value)
{
	json_object *object = json_object_new_object();

	json_put(object, name, value);
	return object;
}

size_t json_length(json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

struct bytes json_serialise(json_object *value)
{
	struct bytes text;

	text.data = json_object_to_json_string_length(value, JSON_C_TO_STRING_NOSLASHESCAPE, &text.size);
	return text;
}

void json_append_exact(json_object *value, struct buffer *text)
{
	auto_json json_object *holder = json_object_new_array_ext(1);
	struct bytes in_brackets = {0};

	if (holder && json_object_array_add(holder, json_object_get(value)) == 0)
		in_brackets = json_serialise(holder);
	text->failed |= !in_brackets.data;
	if (in_brackets.data)
		buffer_append(text, in_brackets.data + 1, in_brackets.size - 2);
}
