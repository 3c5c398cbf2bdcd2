/* Turns the body of POST episodes into a copy of all that its tasks need, so that nothing which changes later, be it
 * a setting, the challenge or the dataset, can reach them. attempt.c reads the copy. */
#pragma once

#include "fcgi/execution/work.h"
#include "store/episodes.h"

/* Each checks the runtime and the account's limits on a task, and fills in the tasks, which borrow from the body and
 * from the work. False if the work is refused. */
bool draft_of_challenge(struct work *work, json_object *body, struct new_episode *episode);
bool draft_of_dataset(struct work *work, json_object *body, struct new_episode *episode);

/* Whether the account's settings let episodes start. False if the work is refused. */
bool draft_is_allowed(struct work *work);

struct exam;

/* Whether the account's settings and ceilings would let an episode of these tasks start. It refuses no work. */
bool draft_suits_account(const struct work *work, const struct exam *exam, struct error *why);

/* The longest task that a new episode may have. */
int64_t draft_max_task_us(const struct work *work);
