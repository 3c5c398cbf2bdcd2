/* A task's `output`: what its program did, and what was asked of it. */
#pragma once

#include "datasets/json/json.h"
#include "datasets/judge/exam.h"

/* Keeps the start of a long text, and says so. */
void output_put_text(json_object *output, const char *name, struct bytes text);

/* Of a hidden case, the judge has left in the outcome only what may be shown. */
void output_put_outcome(json_object *output, const struct case_outcome *outcome, bool hidden);

/* Its input and what it expects; or only that it is hidden. */
void output_put_case(json_object *output, const struct config *config, const struct judge_case *test);
