/* What a record says of a judged answer. Every route gets it from here, so that no two can disagree. */
#pragma once

#include "datasets/submit/evaluation.h"
#include "fcgi/execution/work.h"

struct judgement judgement_of(const struct exam *exam, const struct case_outcome *outcomes);

/* Has no verdict if the problem was refused before it had one, unless by a fault of ours. */
struct judgement judgement_of_evaluation(struct problem *problem, const struct evaluation *evaluation);

/* Makes the problem the subject of the work's records. */
void judgement_name_problem(struct work *work, struct problem *problem);
