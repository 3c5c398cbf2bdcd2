#include "fcgi/fields/labels.h"

#include "core/base/utf8.h"
#include "datasets/json/write.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define QUOTED(number) #number
#define NUMBER(macro) QUOTED(macro)
#define LARGEST_WHOLE 1e15

json_object *labels_load(const char *text)
{
	return text ? json_tokener_parse(text) : json_object_new_object();
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *labels_text(struct arena *arena, json_object *labels)
{
	const char *keys[LABELS_MOST];
	struct buffer text = {0};
	size_t count = 0;

	json_object_object_foreach (labels, key, value)
		if (value && count < LABELS_MOST)
			keys[count++] = key;
	if (!count)
		return NULL;
	qsort(keys, count, sizeof *keys, compare_keys);
	for (size_t i = 0; i < count; i++) {
		buffer_append_text(&text, i ? "," : "{");
		json_write_string(bytes_of(keys[i]), json_append_piece, &text);
		buffer_append_text(&text, ":");
		json_write(json_object_object_get(labels, keys[i]), json_append_piece, &text);
	}
	buffer_append_text(&text, "}");

	struct bytes kept = arena_keep(arena, &text);

	return kept.size ? kept.data : NULL;
}

static bool is_line(struct bytes text, size_t most)
{
	if (text.size > most || utf8_valid_prefix(text) < text.size)
		return false;
	for (size_t i = 0; i < text.size; i++)
		if ((unsigned char)text.data[i] < ' ' || text.data[i] == '\x7f')
			return false;
	return true;
}

const char *labels_set(json_object *labels, struct bytes key, struct bytes value)
{
	char name[LABEL_KEY_BYTES + 1];

	if (!key.size || !is_line(key, LABEL_KEY_BYTES))
		return "a label's key is one line of 1 to " NUMBER(LABEL_KEY_BYTES) " bytes of UTF-8";
	if (!is_line(value, LABEL_VALUE_BYTES))
		return "a label's value is one line of at most " NUMBER(LABEL_VALUE_BYTES) " bytes of UTF-8";
	snprintf(name, sizeof name, "%.*s", (int)key.size, key.data);
	if (json_object_object_length(labels) >= LABELS_MOST && !json_object_object_get(labels, name))
		return "a record has at most " NUMBER(LABELS_MOST) " labels";
	json_object_object_add(labels, name, json_text(value));
	return NULL;
}

const char *labels_set_value(json_object *labels, const char *key, json_object *value)
{
	bool is_double = json_object_is_type(value, json_type_double);
	double number = is_double ? json_object_get_double(value) : 0;
	char whole[24];

	if (!value || isnan(number))
		return NULL;
	if (json_object_is_type(value, json_type_object) || json_object_is_type(value, json_type_array))
		return "a label's value is a string, a number or a boolean";
	if (json_object_is_type(value, json_type_string))
		return labels_set(labels, bytes_of(key), json_bytes(value));
	/* Step 12.0, from a table of floats, is step 12. */
	if (!is_double || fabs(number) >= LARGEST_WHOLE || number != floor(number))
		return labels_set(labels, bytes_of(key), bytes_of(json_object_get_string(value) ?: ""));
	snprintf(whole, sizeof whole, "%lld", (long long)number);
	return labels_set(labels, bytes_of(key), bytes_of(whole));
}

const char *labels_parse(json_object *labels, struct bytes list)
{
	const char *broken = NULL;

	for (; list.size && !broken; list = text_after(list, ",")) {
		struct bytes pair = text_trim(text_before(list, ","));

		if (text_has(pair, "="))
			broken =
				labels_set(labels, text_trim(text_before(pair, "=")), text_trim(text_after(pair, "=")));
		else if (pair.size)
			broken = "labels are written as in step=12,run=a";
	}
	return broken;
}
