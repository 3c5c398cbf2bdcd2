#include "datasets/submit/assertions.h"

#include "core/base/clock.h"
#include "core/base/pattern.h"
#include "datasets/extract/lines.h"
#include "datasets/extract/python.h"

/* Each runs in sandboxes of its own, with a copy of the source around it. */
#define MOST_ASSERTIONS 100
#define MOST_SOURCE_BYTES ((size_t)16 * MIB)
#define KEPT_OUTPUT_BYTES 65536

struct assertions {
	struct bytes source;
	struct bytes block; /* the part of it whose statements they are */
	struct bytes each[MOST_ASSERTIONS];
	size_t count; /* may pass MOST_ASSERTIONS */
};

/* A loop of assertions is one. HumanEval has `assert True` as a heading, which tests nothing. */
static bool is_assertion(const struct statement *statement)
{
	return !python_is_definition(statement) && !python_quotes_every(statement->text, "assert") &&
	       pattern_matches(
		       "(?m)(?:^|[:;])[ \\t]*(?:[\\w.]+\\.)?assert(?![ \\t]+True[ \\t]*(?:[,#\\r]|$))(?:\\b|\\w+\\()",
		       statement->text);
}

static void find_in(struct assertions *found, struct bytes block, struct bytes margin)
{
	struct statement statement;

	found->block = block;
	found->count = 0;
	while (python_next_statement_at(&block, margin, &statement))
		if (is_assertion(&statement) && found->count++ < MOST_ASSERTIONS)
			found->each[found->count - 1] = statement.text;
}

/* They stand at the top level, or else in `check`. */
static void find(struct assertions *found)
{
	struct statement statement;

	find_in(found, found->source, TEXT(""));
	for (struct bytes rest = found->source; !found->count && python_next_statement(&rest, &statement);) {
		struct bytes body = text_between(text_end(statement.head), text_end(statement.text));
		struct statement first;

		if (python_is_definition(&statement) && text_is(statement.name, "check") &&
		    python_next_statement(&(struct bytes){body.data, body.size}, &first))
			find_in(found, body, line_margin(first.head));
	}
}

/* The source without the other assertions, and without what follows this one in its block. Its line keeps its number.
 */
static struct bytes alone(struct arena *arena, const struct assertions *found, size_t index)
{
	const char *at = found->source.data;
	struct buffer out = {0};
	struct bytes line;

	for (size_t i = 0; i < index; i++) {
		text_append(&out, text_between(at, found->each[i].data));
		for (struct bytes rest = found->each[i]; text_next_line(&rest, &line);)
			buffer_append_text(&out, "\n");
		at = text_end(found->each[i]);
	}
	text_append(&out, text_between(at, text_end(found->each[index])));
	text_append(&out, text_between(text_end(found->block), text_end(found->source)));
	return arena_keep(arena, &out);
}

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
		cases[i] = (struct judge_case){.kind = CASE_ASSERTION, .input = alone(&problem->arena, found, i)};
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

void assertions_describe(struct problem *problem, const struct runner *runner, struct evaluation *evaluation)
{
	const struct plan *plan = &evaluation->plan;
	const struct judge_case *whole = plan->exam.cases;

	if (plan->family != FAMILY_CASES || plan->objection || plan->exam.case_count != 1 ||
	    whole->kind != CASE_ASSERTION || whole->hidden)
		return;

	struct assertions found = {.source = whole->input};

	find(&found);
	if (found.count < 2 || found.count > MOST_ASSERTIONS || found.count * found.source.size > MOST_SOURCE_BYTES ||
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
