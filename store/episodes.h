/* Episodes as their account sees them: started, read and cancelled. attempts.h is the side that runs them. */
#pragma once

#include "store/episode_rows.h"

/* The most that it can use. */
struct episode_cost {
	int64_t executions, micros;
};

struct episode_cost episode_cost(const struct new_episode *episode);

/* Writes it, and so reserves its executions and its greatest price. Returns an enum admission; or -1, with
 * err->code EEXIST if its idempotency key is taken. */
int episode_create(struct store *store, struct new_episode *episode, struct error *err);

/* Looks for an earlier episode with this one's idempotency key, and gives this one its id. Returns an enum replay, or
 * -1. */
int episode_replay(struct store *store, struct new_episode *episode, struct error *err);

/* Does nothing to one that has finished, or that is another account's. */
int episode_cancel(struct store *store, int64_t account, const char *id, struct error *err);

/* An episode and then its groups and its tasks, as of one moment. Returns 1, 0 when the account has no such episode, or
 * -1. */
int episode_get(struct store *store, int64_t account, const char *id, const struct episode_reader *reader,
		struct error *err);

/* Without their tasks, newest first, starting after the id `cursor` (or NULL). Returns how many, or -1. */
int episode_list(struct store *store, int64_t account, const char *cursor, int64_t limit,
		 const struct episode_reader *reader, struct error *err);

/* Appends what a task, or the episode itself, was given. Returns 1, 0 when there is none or it has expired, or -1. */
int episode_input(struct store *store, const char *id, int64_t position, struct buffer *input, struct error *err);

/* For store/ only: gives the episode its last status and its score, if no task is open. */
int episode_settle(struct sql *sql, const char *id, struct error *err);
