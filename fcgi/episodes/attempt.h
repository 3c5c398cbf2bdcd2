/* One attempt at one task of an episode, from the copy that draft.c made. */
#pragma once

#include "core/job/claim.h"
#include "store/attempts.h"

struct attempt_run {
	const struct config *config;
	struct store *store;
	struct open_episode episode;
	struct claim claim;
	struct attempt attempt; /* started */
	int cancel_fd;          /* a pipe, whose closing cancels the attempt */
	enum cleanup_status cleanup;
	bool faulted;
};

/* Runs it, gives back the claim and records the outcome, however long the database takes to allow that. */
void attempt_run(struct attempt_run *run);
