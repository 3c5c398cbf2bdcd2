/* json-c, made safe for strangers' input and programs' output. */
#pragma once

#include "datasets/json/parse.h"

#define auto_json __attribute__((cleanup(json_release)))

void json_release(json_object **value);

/* The bytes of a string, with any NULs. */
struct bytes json_bytes(json_object *string);

/* A string from any bytes, with U+FFFD for what is not UTF-8. A long one is repaired only when it is written or read,
 * since that can make it three times as long. */
json_object *json_text(struct bytes text);

/* Null for NULL. */
json_object *json_word(const char *text);

/* Adds a member whose name is a string literal. Takes over `value`. */
void json_put(json_object *object, const char *name, json_object *value);

/* An object of one member, as in json_put(). */
json_object *json_pair(const char *name, json_object *value);

/* 0 for anything but an array. */
size_t json_length(json_object *array);

/* Appends the value's text, in which NaN stays NaN. Unlike json_serialise(), it leaves no copy in the value. */
void json_append_exact(json_object *value, struct buffer *text);

/* Lasts until the value is changed or serialised again. Its data is NULL when memory has run out. */
struct bytes json_serialise(json_object *value);
