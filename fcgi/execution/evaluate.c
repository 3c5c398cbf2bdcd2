#include "fcgi/execution/evaluate.h"

#include "fcgi/execution/environment.h"
#include "fcgi/execution/execution.h"
#include "fcgi/execution/judgement.h"

static bool admit(void *context, const struct language *language)
{
	struct execution *execution = context;
	struct work *work = execution->work;

	return !work->denial &&
	       (execution->started ? execution_require(work, language) : execution_begin(execution, work, language));
}

static bool admit_environment(void *execution, struct environment *environment, const struct language *language)
{
	return work_use_environment(((struct execution *)execution)->work, environment, language);
}

static int record(struct execution *execution, struct problem *problem, const struct evaluation *evaluation,
		  struct error *err)
{
	bool faulted = problem->refusal == REFUSAL_FAULT || problem->refusal == REFUSAL_UNAVAILABLE;
	const struct case_outcome *deciding =
		problem->refusal ? NULL : judge_summarise(evaluation->outcomes, evaluation->outcome_count).deciding;
	enum reason reason = deciding ? judgement_reason(deciding) : REASON_NONE;

	if (problem->refusal == REFUSAL_CANCELLED)
		reason = REASON_CANCELLED;
	else if (problem->refusal && !faulted)
		reason = REASON_EXIT_CODE; /* the client's own code or tests failed */
	execution->record.judgement = judgement_of_evaluation(problem, evaluation);
	if (execution_end(execution, faulted, reason, err) == 0)
		return 0;
	problem_refuse(problem, REFUSAL_FAULT, "%s", err->text);
	return -1;
}

static void record_unrun(struct work *work, struct judgement judgement, const struct evidence *evidence)
{
	struct execution_record unrun = execution_unrun(work, &work->notes, judgement);
	auto_arena struct arena kept = {0};

	keeping_seal(&kept, work->config, &work->notes, evidence, &unrun);
	execution_write_unrun(work, &unrun, 1);
	unrun.kept = NULL;
	if (work->ended)
		*work->ended = unrun;
}

int evaluate_answer(struct work *work, struct problem *problem, struct bytes answer, struct evaluation *evaluation,
		    struct error *err)
{
	struct execution execution = {.work = work};
	struct sandboxes sandboxes = {
		.runner = execution_runner(&execution),
		.admit = admit,
		.admit_environment = admit_environment,
		.max_us = work->allowance.most_us,
		.memory_bytes = work->allowance.job.memory_bytes,
		.max_memory_mb = work->allowance.most_mb,
	};

	judgement_name_problem(work, problem);
	evaluation->witnessed = work->notes.keep != KEEP_NONE;
	if (!problem_refused(problem))
		evaluation_run(problem, &sandboxes, answer, evaluation);
	execution.evidence = judgement_evidence(evaluation, problem->options.verbatim ? (struct bytes){0} : answer);
	if (problem_refused(problem))
		execution.evidence.message = problem->why.text;
	if (execution.started)
		return record(&execution, problem, evaluation, err);
	if (!problem_refused(problem) && !work->denial && !work->validation.problems)
		record_unrun(work, judgement_of_evaluation(problem, evaluation), &execution.evidence);
	return 0;
}
