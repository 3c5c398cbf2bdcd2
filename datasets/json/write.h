/* Writes JSON in pieces. json-c builds the whole text first, which for a program's output can be six times its size. */
#pragma once

#include "core/base/buffer.h"

#include <json-c/json.h>

typedef void json_sink(void *context, struct bytes piece);

/* The pieces make the same text as json-c's plain form, with slashes as they are and U+FFFD for what is not UTF-8.
 * NaN becomes null, and an infinity 1e999 or -1e999. */
void json_write(json_object *value, json_sink *sink, void *context);
void json_write_string(struct bytes text, json_sink *sink, void *context);

/* A sink whose context is a struct buffer. */
json_sink json_append_piece;

/* The bytes of all the strings in a value. */
size_t json_string_bytes(json_object *value);
