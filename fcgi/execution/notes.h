/* What a caller says about its records rather than about the run: `labels`, `problem_id` and `keep`. Programs that
 * are older than these fields may send their own under the same names, so nothing in a body is ever refused for them.
 * What cannot be used is left out, with a warning. */
#pragma once

#include "fcgi/execution/work.h"

/* Indexed by enum keep. */
extern const char *const keep_names[KEEP_COUNT];

/* False for a word that is none of those. */
bool notes_parse_keep(struct bytes word, enum keep *keep);

/* The same, for the word that a caller gave. */
bool notes_take_keep(struct notes *notes, struct bytes word);

/* Adds to the reply's `warnings`, unless there are many already. */
void notes_warn(struct work *work, struct bytes text);

/* Gives the work whichever of an earlier record's notes it has not been given itself. */
void notes_inherit(struct work *work, const struct subject *earlier);

/* Lays the body's over those that *notes has. `path` starts each warning, as in "executions[0]."; or is "". */
void notes_read(struct work *work, struct notes *notes, json_object *body, const char *path);

/* For an id from elsewhere, which is cut to the size of a `problem_id`. Does nothing for what is no id. */
void notes_name_problem(struct work *work, json_object *id);

/* Whether `name` spells one of those fields. */
bool notes_are_named(const char *name);

/* For a body that is carried out later. The work's notes are attached to it for as long as it is being stored. Its turn
 * restores them, and then reads the body's own. */
void notes_attach(const struct work *work, json_object *body);
void notes_detach(json_object *body);
void notes_restore(struct work *work, json_object *body);
