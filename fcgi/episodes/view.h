/* An episode as its account is shown it, in a reply or in a callback. */
#pragma once

#include "fcgi/execution/work.h"
#include "store/episodes.h"

/* With its tasks. NULL if the work is refused, as it is when the caller has no such episode. */
json_object *episode_view(struct work *work, const char *id, struct task_window window);

/* Adds to an array as episode_list() finds them, without their tasks. False if the work is refused. */
bool episode_view_list(struct work *work, const char *cursor, int64_t limit, json_object *list);

/* Adds `callback` to what shows an episode or a submission, if that has one. False if the work is refused. */
bool view_put_callback(struct work *work, const char *subject, json_object *view);
