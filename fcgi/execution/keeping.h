/* Makes the text that is kept of a run: {"operation", "request", "omitted", "result"}. With `keep: none` nothing here
 * does any work. A failure here never fails the run: its record then says that it was lost. */
#pragma once

#include "datasets/json/digest.h"
#include "fcgi/execution/evidence.h"
#include "fcgi/execution/work.h"
#include "store/kept.h"

/* A member of a request, as JSON. */
struct kept_member {
	struct bytes name, value; /* the value's data is NULL if it is too large to keep */
	struct digest digest;     /* of a value that is large enough to be shared */
};

/* The body of `operation` that would repeat the run, which is NULL if none would. */
struct kept_request {
	const char *operation;
	struct kept_member *members;
	size_t count;
};

/* Whether a member may be kept: it is no secret, and is about the run rather than about its record or its delivery. */
bool keeping_takes(const char *name);

/* Copies one into the work's arena. `taken` is the size of the request's values so far. */
struct kept_member keeping_member(struct work *work, const char *name, json_object *value, size_t taken);

/* An empty one in the work's arena, or NULL. */
struct kept_request *keeping_new_request(struct work *work, const char *operation, size_t most_members);

/* Gives the notes a copy of the body, if they ask for keeping. Reading a body changes it, so this comes first. */
void keeping_take_request(struct work *work, struct notes *notes, const char *operation, json_object *body);

/* Gives the notes a request that also has these members, which may be NULL. The earlier ones are not copied again. */
void keeping_extend_request(struct work *work, struct notes *notes, json_object *members);

/* For an exam's `witness_bytes`. */
size_t keeping_witness_bytes(const struct work *work, size_t case_count);

/* Sets `keeping` and `kept` in a record that has its outcome. What `kept` points to is in the arena. */
void keeping_seal(struct arena *arena, const struct config *config, const struct notes *notes,
		  const struct evidence *evidence, struct execution_record *record);

/* After a sealed record could not be written. */
void keeping_give_up(struct execution_record *record);
