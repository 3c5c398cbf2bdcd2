/* What the drafts of a challenge's episode and of a dataset's have in common. */
#pragma once

#include "fcgi/episodes/draft.h"

/* Its text, in the work's arena. */
struct bytes drafting_json(struct work *work, json_object *value);

/* These return false if the work is refused. */
bool drafting_has_memory(struct work *work);
bool drafting_is_within_limits(struct work *work, const struct exam *exam);
bool drafting_make_tasks(struct work *work, struct new_episode *episode, size_t count, double pass_score);
bool drafting_refuse_runtime(struct work *work, const struct error *why);

/* Also of the spaces and the byte-order mark that come with text from a web page or an empty file. */
bool drafting_is_blank(struct bytes code);
