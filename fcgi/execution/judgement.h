/* What a record says of a judged answer. Every route gets it from here, so that no two can disagree. */
#pragma once

#include "datasets/submit/evaluation.h"
#include "fcgi/execution/evidence.h"
#include "fcgi/execution/work.h"

struct judgement judgement_of(const struct exam *exam, const struct case_outcome *outcomes);

/* Why its program ended. One that had its verdict without running was not cancelled. */
enum reason judgement_reason(const struct case_outcome *outcome);

struct judgement judgement_of_fault(void);

/* Has no verdict if the problem was refused before it had one, unless by a fault of ours. */
struct judgement judgement_of_evaluation(struct problem *problem, const struct evaluation *evaluation);

/* `completion` has NULL data if the answer came as code. */
struct evidence judgement_evidence(const struct evaluation *evaluation, struct bytes completion);

/* Makes the problem the subject of the work's records. */
void judgement_name_problem(struct work *work, struct problem *problem);
