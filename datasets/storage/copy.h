/* Makes a problem of a stored one, without its tests passing through whoever asked. */
#pragma once

#include "datasets/problem/problem.h"
#include "datasets/storage/writer.h"

#define COPY_CASE_KEY "$from"

/* Changes a loaded row: each member of `changes` replaces the row's of that name, and null removes it. The new id is
 * `key`, unless its data is NULL. A new case that has COPY_CASE_KEY is the row's case at that index, changed likewise.
 */
void copy_amend(struct problem *source, json_object *changes, struct bytes key);

/* What null removes stays in the row as null, for its check to see, until this call. The row's own nulls are kept. */
void copy_drop_removed(struct problem *source, json_object *changes);

/* Adds the row to the writer's batch. The source must have been loaded with pins that last until the commit. Its test
 * data is shared if the writer has the same owner, and otherwise copied. */
int copy_add(struct writer *writer, struct problem *source, struct error *err);
