#include "datasets/submit/each_test.h"

#include "core/base/clock.h"
#include "datasets/extract/assertions.h"
#include "datasets/extract/lines.h"

/* Each runs in sandboxes of its own, with a copy of the source around it. */
#define MOST_SOURCE_BYTES ((size_t)16 * MIB)
#define KEPT_OUTPUT_BYTES 65536

static json_object *entry_of(struct arena *arena, struct bytes assertion, const struct case_outcome *outcome)
{
	const struct step *run = &outcome->result.run;
	json_object *entry = json_pair("test", json_text(text_trim(lines_flush_left(arena, assertion))));

	json_put(entry, "verdict", json_word(verdict_name(outcome->verdict)));
	if (outcome->result.faulted || run->end == STEP_NOT_RUN)
		return entry;
	json_put(entry, "execution_time_ms", json_measure(run->time_us, MS_US));
	json_put(entry, "memory_used_kb", json_measure(run->memory_bytes, 1024));
	json_put(entry, "stdout", json_text(buffer_bytes(&run->out)));
	json_put(entry, "stderr", json_text(buffer_bytes(&run->err)));
	return entry;
}

static void run_apart(struct problem *problem, const struct runner *runner, const struct evaluation *evaluation,
		      const struct assertions *found, struct case_outcome *outcomes)
{
	struct judge_case *cases = arena_array(&problem->arena, found->count, sizeof *cases);
	struct exam exam = evaluation->plan.exam;

	for (size_t i = 0; cases && i < found->count; i++)
		cases[i] = (struct judge_case){.kind = CASE_ASSERTION,
					       .input = assertions_alone(&problem->arena, found, i)};
	exam.cases = cases;
	exam.case_count = found->count;
	exam.group_count = 0;
	exam.keep_output_bytes = KEPT_OUTPUT_BYTES;
	exam.guard = evaluation->guard;
	/* An endless loop would be waited for, and charged, once for each. */
	exam.stop_on_failure = evaluation->verdict == VERDICT_TIMEOUT;
	if (!problem_refused(problem))
		judge_run(runner, &exam, outcomes);
}

void each_test_describe(struct problem *problem, const struct runner *runner, struct evaluation *evaluation)
{
	const struct plan *plan = &evaluation->plan;
	const struct judge_case *whole = plan->exam.cases;

	if (!plan_runs_cases(plan) || plan->exam.case_count != 1 || whole->kind != CASE_ASSERTION || whole->hidden)
		return;

	struct assertions found = assertions_find(whole->input);

	if (found.count < 2 || found.count * found.source.size > MOST_SOURCE_BYTES ||
	    !problem_reserve(problem, found.count * (found.source.size + (size_t)2 * KEPT_OUTPUT_BYTES)))
		return;

	struct case_outcome *outcomes = arena_array(&problem->arena, found.count, sizeof *outcomes);

	if (!outcomes)
		return;
	/* These verdicts hold for every one of them. */
	if (evaluation->verdict == VERDICT_ACCEPTED || evaluation->verdict == VERDICT_NO_CODE)
		for (size_t i = 0; i < found.count; i++)
			outcomes[i].verdict = evaluation->verdict;
	else
		run_apart(problem, runner, evaluation, &found, outcomes);

	json_object *list = json_object_new_array();

	for (size_t i = 0; i < found.count; i++)
		json_object_array_add(list, entry_of(&problem->arena, found.each[i], &outcomes[i]));
	json_put(evaluation->extra, "assertions", list);
	judge_outcomes_free(outcomes, found.count);
}
