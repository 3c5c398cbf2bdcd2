/* One attempt at one task of an episode, from the copy that its draft made. */
#pragma once

#include "fcgi/execution/execution.h"
#include "store/attempts.h"

struct attempt_run {
	struct open_episode episode;
	struct work work; /* its hangup_fd is a pipe, whose closing cancels the attempt */
	struct execution execution;
	struct attempt attempt; /* started */
	bool interrupted;       /* a cancel stopped one of its jobs, or kept it from starting */
};

/* Runs it, gives back the claim and records the outcome, however long the database takes to allow that. */
void attempt_run(struct attempt_run *run);
