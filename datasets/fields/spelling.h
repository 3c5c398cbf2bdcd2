/* Finds an object's members however they are spelled, and remembers in the object which names were asked for. So
 * whatever reads a request or a row also tells what was ignored, with no second list of names to keep in step. */
#pragma once

#include "datasets/json/json.h"

struct spelling {
	const char *name;
	const char *aliases; /* a literal, separated by blanks; or NULL */
	bool null_counts;    /* under `name`, null is a value, and does not give way to another spelling */
	bool true_wins;      /* a flag that is set if any spelling sets it */
};

struct member {
	json_object *value;
	bool present;      /* even if null */
	const char *key;   /* as it was sent */
	const char *rival; /* another spelling, with another value, when neither is `name` itself; or NULL */
};

/* Matches in any letter case, and `name` itself comes first. The member is renamed to `name`, so that plain look-ups
 * find it from then on. The first call for a name decides; later ones take constant time. */
struct member spelling_take(json_object *object, const struct spelling *spelling);

static inline json_object *spelling_get(json_object *object, const char *name)
{
	return spelling_take(object, &(struct spelling){.name = name}).value;
}

/* Whether spelling_take() would find a value, and what spelling_get() would give. They change nothing. */
bool spelling_have(json_object *object, const struct spelling *spelling);
json_object *spelling_peek(json_object *object, const char *name);

/* Whether `key` spells a name that has been asked of the object. */
bool spelling_was_asked(json_object *object, const char *key);

/* Makes it as if no name had been asked of `object` itself. */
void spelling_forget(json_object *object);

struct ignored {
	json_object *object;
	const char *path; /* of the object: "" or such as "cases[0]." */
	const char *key;
	json_object *value;
};

/* Calls `each` for the members that nothing took: of `object`, and then of the objects in it that were read, down to
 * `depth` members or elements below it. An object of which no name was asked counts as used whole. */
void spelling_each_ignored(json_object *object, int depth, void (*each)(const struct ignored *ignored, void *context),
			   void *context);

/* Appends "; did you mean NAME?", or why another spelling took its place, or nothing. */
void spelling_explain(const struct ignored *ignored, struct buffer *out);

/* Appends a stranger's name, cut short and without control characters. */
void spelling_append_key(struct bytes key, struct buffer *out);
