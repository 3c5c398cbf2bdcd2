/* Scores and differences, as every reply shows them. */
#pragma once

#include "datasets/json/json.h"
#include "datasets/judge/exam.h"

/* Null for SCORE_UNKNOWN. */
json_object *report_score(double score);

/* An entry of `groups`. */
json_object *report_group(struct bytes id, double score);

/* Whether `submit` and an episode's item give the exam's score. Stopping at a failure would make it too low, but a
 * problem with groups stops only where that changes nothing, or where the request asks for it. */
bool report_is_scored(const struct exam *exam);

/* Puts `score`, and `groups` if the exam has any. With `outcomes` NULL, all the scores are unknown. */
void report_put_scores(json_object *reply, const struct exam *exam, const struct case_outcome *outcomes);

/* Both of the compiler's streams, and why it was stopped if it was. */
void report_append_compile(const struct step *compile, struct buffer *text);

/* Each puts the member of that name, if there is one. */
void report_put_id(json_object *reply, const struct judge_case *test);
void report_put_difference(json_object *reply, const struct case_outcome *outcome);

/* For a repository task, puts the files that an answer's diff did not change: `restored`, and `unapplied` if any. */
void report_put_files(json_object *reply, const struct exam *exam, const struct case_outcome *outcomes);
