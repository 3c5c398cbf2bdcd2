/* How a stored case names the blobs that hold its long texts. It keeps an empty `stdin`, `args` or `expected`, and has
 * "$stored": {"input": {"hash", "size", "tidy"}, "expected": ...}. A function case's blobs hold JSON. The member is
 * read only in what we stored ourselves, and never says whose the blob is, so a hash is no way to reach data. */
#pragma once

#include "core/job/blob.h"
#include "datasets/fields/fields.h"

#define STORED_KEY "$stored"
#define STORED_OMITTED_KEY "omitted"

/* `part` is the literal "input" or "expected". */
void stored_put(json_object *test, const char *part, const struct blob *blob);

/* NULL if the case has none for that part. It lasts as long as the validation. */
const struct blob *stored_read(struct validation *validation, json_object *test, const char *part);

/* Removes the member, however it is spelled, from each of an array of cases that came from outside. */
void stored_forget(json_object *cases);

struct stored_part {
	const char *name;                   /* in "$stored"; NULL ends the list */
	const char *of_stdin, *of_function; /* the member that it stands for in each kind of case */
};

extern const struct stored_part stored_parts[];

/* The rest are for a case that we stored. These two give its blob for a part, or for a member of the case. */
bool stored_find(json_object *test, const char *part, int64_t owner, struct blob *blob);
bool stored_find_member(json_object *test, const char *member, int64_t owner, struct blob *blob);

bool stored_holds_json(json_object *row, json_object *test);

/* One of the case's texts, unless a blob holds it: JSON in a function case. Its data is NULL if there is none. */
struct bytes stored_inline_text(json_object *row, json_object *test, const char *member);

/* Takes the case's texts out of it, and says in STORED_OMITTED_KEY how many bytes each had. Those stay that are short,
 * that JSON gives exactly, and that fit in *room_bytes, which it lowers. */
void stored_omit(json_object *row, json_object *test, int64_t *room_bytes);

/* Puts its stored texts back in it while they fit in *room_bytes, which it lowers, and omits the others likewise. */
void stored_restore(const struct config *config, int64_t owner, json_object *row, json_object *test,
		    int64_t *room_bytes);
