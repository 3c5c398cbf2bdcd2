/* One record, with what is kept of its run. */
#pragma once

#include "fcgi/http/reply.h"

/* Returns a value that the caller owns, or refuses the work and returns NULL. */
json_object *record_load(struct work *work, const char *id, bool with_output);

/* The id that a path such as executions/ID/replay starts with. */
void record_id_of(const struct request *request, char id[EXECUTION_ID_SIZE]);
