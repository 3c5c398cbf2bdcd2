/* What the rest of core/job needs of claim.c. */
#pragma once

#include "core/protocol/scheduler.h"

struct claim;
struct config;

/* Connects and asks. Returns the connection, or -1. */
int claim_greet(const struct config *config, const struct ask *ask, const struct fds *fds, struct answer *answer,
		struct error *err);

/* Takes the same place with a scheduler that has restarted, even if its queue is full. */
int claim_resume(struct claim *claim, struct error *err);
