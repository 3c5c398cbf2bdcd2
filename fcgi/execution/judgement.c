#include "fcgi/execution/judgement.h"

#include "datasets/judge/report.h"
#include "datasets/judge/sequence.h"
#include "fcgi/execution/notes.h"

static struct judgement summarise(const struct case_outcome *outcomes, size_t count)
{
	struct judge_summary summary = judge_summarise(outcomes, count);

	/* A run that was cancelled has not been judged. */
	if (summary.verdict == VERDICT_SKIPPED)
		return (struct judgement){0};
	return (struct judgement){verdict_name(summary.verdict),
				  summary.scored ? summary.verdict == VERDICT_ACCEPTED : SCORE_UNKNOWN,
				  (int64_t)summary.passed, (int64_t)count};
}

struct judgement judgement_of(const struct exam *exam, const struct case_outcome *outcomes)
{
	struct judgement judged = summarise(outcomes, exam->case_count);

	if (!exam->sequence || !exam->sequence->all_or_nothing)
		judged.score = exam_score(exam, outcomes, NULL);
	return judged;
}

enum reason judgement_reason(const struct case_outcome *outcome)
{
	const struct result *result = &outcome->result;
	bool needed_no_run = outcome->verdict != VERDICT_SKIPPED && result_last_step(result)->end == STEP_NOT_RUN;

	return needed_no_run ? REASON_NONE : result_reason(result);
}

struct judgement judgement_of_fault(void)
{
	return (struct judgement){verdict_name(VERDICT_SANDBOX_ERROR), SCORE_UNKNOWN, UNMEASURED, UNMEASURED};
}

struct judgement judgement_of_evaluation(struct problem *problem, const struct evaluation *evaluation)
{
	const struct plan *plan = &evaluation->plan;

	if (problem->refusal == REFUSAL_FAULT || problem->refusal == REFUSAL_UNAVAILABLE)
		return judgement_of_fault();
	if (!evaluation->concluded || (problem->refusal && evaluation->verdict != VERDICT_CHECKER_ERROR))
		return (struct judgement){0};
	/* `judge` reports the share of cases even after it was asked to stop at a failure. */
	if (plan_runs_cases(plan) && (evaluation->amend || report_is_scored(&plan->exam)))
		return judgement_of(&plan->exam, evaluation->outcomes);
	return summarise(evaluation->outcomes, evaluation->outcome_count);
}

struct evidence judgement_evidence(const struct evaluation *evaluation, struct bytes completion)
{
	const struct plan *plan = &evaluation->plan;
	bool has_cases = plan_runs_cases(plan);

	return (struct evidence){
		.job = &plan->exam.program,
		.completion = completion,
		.extracted = plan->extracted_code,
		.code = plan->family == FAMILY_PROGRAM ? plan->full_code : (struct bytes){0},
		.function = plan->exam.function,
		.cases = has_cases ? plan->exam.cases : NULL,
		.outcomes = evaluation->outcomes,
		.count = evaluation->concluded ? evaluation->outcome_count : 0,
		.message = evaluation->message,
	};
}

void judgement_name_problem(struct work *work, struct problem *problem)
{
	struct arena *arena = &work->validation.arena;
	struct problem probe = {.row = problem->row};

	work->notes.subject.dataset =
		*problem->dataset.name ? text_string(arena, bytes_of(problem->dataset.name)) : NULL;
	/* A row that came with the request needs no id, so looking for one must not refuse the problem itself. */
	if (problem->row)
		notes_name_problem(work, problem_id(&probe));
	arena_free(&probe.arena);
}
