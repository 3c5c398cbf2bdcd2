/* Tasks that get their verdicts without a sandbox. Each has a free record, so that a mean over an episode's records
 * counts every task. */
#pragma once

#include "fcgi/execution/keeping.h"
#include "store/episodes.h"

#define DECIDED_NO_CODE "the answer holds no code"

struct decision {
	enum verdict verdict;
	int64_t case_count;
	struct evidence evidence; /* its message, if any, becomes the task's output */
	json_object *own;         /* members of its request, beside those in the work's notes; or NULL */
};

/* The record is about what the work's notes say. All that these make is in the work's arena. */
void decided_task(struct work *work, struct new_episode *episode, size_t position, const struct decision *decision);

/* For the same decision as the first task's, whose texts it shares. */
void decided_as_first(struct work *work, struct new_episode *episode, size_t position);
