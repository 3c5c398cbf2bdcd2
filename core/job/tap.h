/* The client's end of a step's live output. */
#pragma once

#include "core/job/claim.h"

struct tap {
	const struct run_hooks *hooks;
	int fd;    /* -1 when closed */
	bool used; /* the caller has been given output */
};

/* For the run step of the job that `result` belongs to. Returns the keeper's end. */
int tap_open(struct tap *tap, const struct result *result, struct error *err);

/* Passes one message on. */
void tap_read(struct tap *tap);
