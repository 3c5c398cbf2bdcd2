/* The client's end of a step's live output. */
#pragma once

#include "core/job/claim.h"

struct tap {
	const struct run_hooks *hooks;
	int fd;           /* -1 when closed */
	size_t passed[2]; /* of each stream */
	bool used;        /* the caller has been given output */
};

/* For the run step of the job that `result` belongs to. Returns the keeper's end. */
int tap_open(struct tap *tap, const struct result *result, struct error *err);

/* Once the step has ended: passes the rest on in the order of `turns_fd`, the result's RESULT_FD_TURNS. */
void tap_finish(struct tap *tap, const struct result *result, int turns_fd);

/* Passes one message on. */
void tap_read(struct tap *tap);
