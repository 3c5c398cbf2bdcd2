/* Judges one answer to a dataset's problem as one execution, which begins when its first sandbox is needed. One that
 * needs none gets a free record. */
#pragma once

#include "datasets/submit/evaluation.h"
#include "fcgi/execution/work.h"

/* Afterwards the work may have been refused, and otherwise the problem may. Returns -1 with *err if the outcome could
 * not be recorded, which refuses the problem too. */
int evaluate_answer(struct work *work, struct problem *problem, struct bytes answer, struct evaluation *evaluation,
		    struct error *err);
