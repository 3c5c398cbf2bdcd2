#include "datasets/submit/evaluation.h"

#include "core/base/clock.h"
#include "datasets/classes/catalog.h"
#include "datasets/judge/proof.h"
#include "datasets/judge/sequence.h"
#include "datasets/judge/witness.h"
#include "datasets/submit/client_code.h"
#include "datasets/submit/each_test.h"
#include "datasets/submit/instrument.h"
#include "datasets/submit/libraries.h"
#include "datasets/text/template.h"

/* With many cases, the reply would otherwise hold every byte that each of them printed. */
#define KEPT_OUTPUT_BYTES ((int64_t)256 * 1024)

/* Fusion's reply has a run for every verdict, so one is made up where nothing had to run. */
static void decide_without_running(struct evaluation *evaluation)
{
	struct case_outcome *outcome = evaluation->outcomes;
	const char *objection = evaluation->plan.objection;

	outcome->verdict = objection ? VERDICT_WRONG_ANSWER : VERDICT_ACCEPTED;
	outcome->result.run = (struct step){
		.end = STEP_EXITED, .code = objection != NULL, .cpu_us = UNMEASURED, .memory_bytes = UNMEASURED};
	evaluation->message = objection;
}

/* Says why a run that exited with 0 does not count, or returns NULL. */
static const char *review(const struct plan *plan, const struct proof *proof, const struct result *result)
{
	const char *id = plan->exam.program.language->id;
	struct bytes failure = template_section(id, "failure").arguments[0];

	if (failure.size && text_has_bytes(buffer_bytes(&result->run.err), failure))
		return "a test failed";
	if (!proof_is_shown(proof, result) && !template_section(id, "reviewed").body.data)
		return "the program exited with 0, but its tests did not all run and pass";
	return plan->review ? plan->review(plan, result) : NULL;
}

static void run_program(struct problem *problem, const struct sandboxes *sandboxes, struct evaluation *evaluation)
{
	struct plan *plan = &evaluation->plan;
	struct case_outcome *outcome = evaluation->outcomes;
	struct proof proof;
	struct job_file secret = proof_issue(&proof);
	struct job job = instrument_job(problem, plan);

	job.run_files = &secret;
	job.run_file_count = 1;
	job.fetch = (const char *const[]){PROOF_PATH, plan->fetch};
	job.fetch_count = plan->fetch ? 2 : 1;
	if (!sandboxes_run(problem, sandboxes, &job, &outcome->result))
		return;
	outcome->verdict = verdict_of_run(&outcome->result);
	/* Tests in the answer's own process fail by exiting or by aborting, which cannot be told from a crash. */
	if (outcome->verdict == VERDICT_RUNTIME_ERROR ||
	    (outcome->verdict == VERDICT_ACCEPTED && (evaluation->message = review(plan, &proof, &outcome->result))))
		outcome->verdict = VERDICT_WRONG_ANSWER;
}

static void run_cases(struct problem *problem, const struct sandboxes *sandboxes, struct evaluation *evaluation)
{
	struct exam *exam = &evaluation->plan.exam;
	int64_t checker_us = min64(sandboxes->max_us, CHECKER_US);

	if (exam->checker.job.language && !sandboxes_language(problem, sandboxes, exam->checker.job.language->id))
		return;
	if (exam->interactor.job.language && !sandboxes_language(problem, sandboxes, exam->interactor.job.language->id))
		return;
	exam_limit_checkers(exam, checker_us, checker_us, max64(sandboxes->memory_bytes, exam->program.memory_bytes));
	if (exam->case_count > 1)
		exam->keep_output_bytes =
			(size_t)min64(KEPT_OUTPUT_BYTES,
				      max64(problem->config->max_output_mb * MIB / (int64_t)exam->case_count, 1024));
	exam->witness_bytes = evaluation->witnessed ? witness_share(exam->case_count) : 0;
	sequence_run(&sandboxes->runner, exam, evaluation->outcomes);
	evaluation->guard = exam->task ? GUARD_COMPLETION : GUARD_ISOLATED;
	for (size_t i = 0; i < exam->case_count; i++)
		if (exam->cases[i].kind == CASE_ASSERTION && evaluation->outcomes[i].guard == GUARD_COMPLETION)
			evaluation->guard = GUARD_COMPLETION;
}

/* A row's own limit is never lowered, since that would change its verdicts. */
static bool is_within_ceilings(struct problem *problem, const struct sandboxes *sandboxes, const struct plan *plan)
{
	const struct job *job = &plan->exam.program;

	if (plan->row_sets_limit && !problem->options.run_us && job->run_us > sandboxes->max_us)
		problem_refuse(problem, REFUSAL_ROW,
			       "field 'timeout' is above this account's ceiling: it is %g s, and the most is %g s",
			       (double)job->run_us / (double)SECOND_US, (double)sandboxes->max_us / (double)SECOND_US);
	if (!problem->options.memory_bytes && job->memory_bytes > sandboxes->max_memory_mb * MIB)
		problem_refuse(
			problem, REFUSAL_ROW,
			"field 'memory_limit_MB' is above this account's ceiling: it is %lld, and the most is %lld",
			(long long)(job->memory_bytes / MIB), (long long)sandboxes->max_memory_mb);
	return !problem_refused(problem);
}

static void run(struct problem *problem, const struct sandboxes *sandboxes, struct evaluation *evaluation)
{
	const struct problem_options *options = &problem->options;
	struct plan *plan = &evaluation->plan;
	struct job *job = &plan->exam.program;

	if (!is_within_ceilings(problem, sandboxes, plan))
		return;
	job->compile_us = options->compile_us ? options->compile_us : min64(job->compile_us, sandboxes->max_us);
	job->run_us = options->run_us ? options->run_us : min64(job->run_us, sandboxes->max_us);
	job->memory_bytes = options->memory_bytes ?: job->memory_bytes ?: sandboxes->memory_bytes;
	if (job->environment && sandboxes->admit_environment &&
	    !sandboxes->admit_environment(sandboxes->runner.context, job->environment,
					  language_find(&problem->config->languages, plan->language))) {
		problem_refuse(problem, REFUSAL_UNAVAILABLE, "the problem's environment cannot be used");
		return;
	}
	job->language = sandboxes_language(problem, sandboxes, plan->language);
	if (job->language)
		(plan->family == FAMILY_PROGRAM ? run_program : run_cases)(problem, sandboxes, evaluation);
}

static void conclude(struct problem *problem, const struct sandboxes *sandboxes, struct evaluation *evaluation)
{
	struct judge_summary summary = judge_summarise(evaluation->outcomes, evaluation->outcome_count);
	const struct case_outcome *deciding = summary.deciding;

	evaluation->verdict = summary.verdict;
	evaluation->concluded = true;
	if (!deciding)
		return;
	if (summary.verdict == VERDICT_SANDBOX_ERROR)
		problem_refuse(problem, REFUSAL_FAULT, "%s", deciding->result.fault.text);
	else if (summary.verdict == VERDICT_SKIPPED)
		problem_refuse(problem, REFUSAL_CANCELLED, "the request was cancelled");
	else if (evaluation->plan.exam.program.language && !evaluation->plan.exam.task)
		libraries_check(problem, sandboxes, &evaluation->plan, deciding);
	if (summary.verdict == VERDICT_CHECKER_ERROR)
		problem_refuse(problem, REFUSAL_ROW, "the row's tests or checker are broken: %.300s",
			       buffer_bytes(&deciding->message).data);
	if (!evaluation->message && deciding->message.size)
		evaluation->message = deciding->message.data;
}

/* The empty program has run all the same: that checks the row, and gives Fusion's reply the run that it must have. */
static void name_no_code(struct evaluation *evaluation)
{
	evaluation->verdict = VERDICT_NO_CODE;
	evaluation->message = "the answer holds no code";
	for (size_t i = 0; i < evaluation->outcome_count; i++)
		if (evaluation->outcomes[i].verdict != VERDICT_SKIPPED)
			evaluation->outcomes[i].verdict = VERDICT_NO_CODE;
}

void evaluation_run(struct problem *problem, const struct sandboxes *sandboxes, struct bytes completion,
		    struct evaluation *evaluation)
{
	struct plan *plan = &evaluation->plan;
	bool tells_apart = !evaluation->undescribed && problem_flag(problem, "extra.each_test");

	evaluation->custom_blocks = client_code_extract(problem, sandboxes, completion);
	client_code_unpickle(problem, sandboxes);
	if (problem_refused(problem))
		return;
	catalog_plan(problem, &(struct answer){completion, evaluation->custom_blocks}, plan);
	if (evaluation->amend && !problem_refused(problem))
		evaluation->amend(problem, plan, evaluation->context);

	bool runs = plan->family != FAMILY_TEXT && !plan->objection;
	size_t count = runs && plan->family == FAMILY_CASES ? plan->exam.case_count : 1;

	evaluation->extra = json_object_new_object();
	evaluation->guard = plan->family == FAMILY_PROGRAM ? GUARD_COMPLETION : plan->exam.guard;
	evaluation->outcomes = arena_array(&problem->arena, count, sizeof *evaluation->outcomes);
	evaluation->listed = arena_array(&problem->arena, count, sizeof *evaluation->listed);
	if (problem_refused(problem))
		return;
	evaluation->outcome_count = count;
	if (runs)
		run(problem, sandboxes, evaluation);
	else
		decide_without_running(evaluation);
	if (!problem_refused(problem))
		conclude(problem, sandboxes, evaluation);
	if (problem_refused(problem))
		return;
	if (plan->no_code)
		name_no_code(evaluation);
	for (size_t i = 0; i < count && evaluation->outcomes[i].verdict != VERDICT_SKIPPED; i++)
		evaluation->listed[evaluation->listed_count++].outcome = &evaluation->outcomes[i];
	if (plan->describe && !evaluation->undescribed)
		plan->describe(problem, evaluation);
	if (tells_apart)
		each_test_describe(problem, &sandboxes->runner, evaluation);
}

void evaluation_free(struct evaluation *evaluation)
{
	for (size_t i = 0; i < evaluation->outcome_count; i++)
		json_object_put(evaluation->listed[i].info);
	if (evaluation->outcome_count)
		judge_outcomes_free(evaluation->outcomes, evaluation->outcome_count);
	json_object_put(evaluation->extra);
	json_object_put(evaluation->custom_blocks);
	*evaluation = (struct evaluation){0};
}
