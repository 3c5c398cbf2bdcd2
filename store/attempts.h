/* Running an episode's tasks. Each attempt is an execution, written before anything is created for it. A task may be
 * attempted more than once, but only the attempt that it still names can decide it, and the others are free. */
#pragma once

#include "store/episodes.h"

/* For SQL, and for submissions too. A restart says nothing about the work, so it gets more chances than a sandbox that
 * keeps failing. */
#define MOST_FAULTS "3"
#define MOST_ATTEMPTS "10"

/* An unfinished episode, with what was copied at its start. */
struct open_episode {
	char id[EPISODE_ID_SIZE];
	/* Only its ids, ceilings on time and memory, concurrency and tier. The last two are the plan's present ones,
	 * since all of an account's work shares them. */
	struct caller caller;
	struct prices prices;
	bool of_dataset;
};

/* Appends a struct open_episode for each account: its oldest that has a task waiting. */
int attempt_list_due(struct store *store, struct buffer *episodes, struct error *err);

/* 1 if the episode's running tasks should be stopped, 0 or -1. */
int attempt_is_cancelled(struct store *store, const char *episode, struct error *err);

struct attempt {
	struct execution_record *record; /* its `episode` says whose */
	char language[32];
	enum keep keep;
	struct buffer subject; /* holds the strings of the record's; the caller frees it */
	const char *verdict;   /* NULL when the attempt was cancelled or was our fault */
	double partial_score;  /* what an answer earned that was not accepted */
	struct bytes output;   /* JSON */
};

/* Takes the episode's first waiting task, and fills in the record's task, language, subject and greatest charge.
 * Returns 1, 0 when none is waiting, or -1. */
int attempt_start(struct store *store, struct attempt *attempt, struct error *err);

/* Ends the execution, the task and perhaps the episode, all at once. After a sandbox error the task may wait again. */
int attempt_finish(struct store *store, struct attempt *attempt, struct error *err);

/* Deals likewise with the tasks whose attempt was ended by execution_end_orphans(). */
int attempt_recover_lost(struct store *store, struct error *err);
