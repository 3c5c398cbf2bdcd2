/* The labels that a caller puts on its records: an object of a few short strings. */
#pragma once

#include "datasets/json/json.h"
#include "datasets/text/text.h"

#define LABELS_MOST 16
#define LABEL_KEY_BYTES 64
#define LABEL_VALUE_BYTES 256

/* From what labels_text() gave. The caller owns the object. */
json_object *labels_load(const char *text);

/* Compact JSON in the order of the keys, or NULL for no labels. */
const char *labels_text(struct arena *arena, json_object *labels);

/* These three add to `labels`, or replace one. They return NULL, or the rule that was broken. */
const char *labels_set(json_object *labels, struct bytes key, struct bytes value);
/* A number or a boolean stands for its text. Null and NaN, which are a table's empty cells, set nothing. */
const char *labels_set_value(json_object *labels, const char *key, json_object *value);
/* From a list such as "step=12, run=a". */
const char *labels_parse(json_object *labels, struct bytes list);
