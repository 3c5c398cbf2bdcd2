/* Says which of a problem's Python assertions fail, where it has them all in one case. The verdict is not its concern:
 * that comes from the run of them all together. */
#pragma once

#include "datasets/classes/plan.h"
#include "datasets/judge/judge.h"

/* For a concluded evaluation. Adds `assertions` to its `extra`, if its tests can be told apart. */
void each_test_describe(struct problem *problem, const struct runner *runner, struct evaluation *evaluation);
