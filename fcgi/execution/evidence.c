#include "fcgi/execution/evidence.h"

#include "core/base/clock.h"
#include "core/base/utf8.h"
#include "datasets/json/values.h"
#include "datasets/judge/report.h"
#include "datasets/judge/witness.h"

#define PROGRAM_BYTES ((size_t)256 * 1024)
#define STREAM_BYTES ((size_t)64 * 1024)
#define COMPILER_BYTES ((size_t)16 * 1024)
#define MOST_CASES 200

/* Cases get their places in the list, and then their texts, in this order. */
enum rank {
	RANK_DECIDING,
	RANK_FAILED,
	RANK_ACCEPTED,
	RANK_SKIPPED,
	RANK_COUNT,
};

/* A case has its texts if those before it, in that order, have less than this together. */
static const size_t text_budgets[RANK_COUNT] = {
	[RANK_DECIDING] = 1, [RANK_FAILED] = (size_t)64 * 1024, [RANK_ACCEPTED] = (size_t)8 * 1024};

struct evidence evidence_of_exam(const struct exam *exam, const struct case_outcome *outcomes)
{
	return (struct evidence){.job = &exam->program,
				 .function = exam->function,
				 .cases = exam->cases,
				 .outcomes = outcomes,
				 .count = exam->case_count};
}

static json_object *count_of(size_t count)
{
	return json_object_new_int64((int64_t)count);
}

static void put_passage(json_object *object, const char *name, struct passage passage)
{
	if (!passage.text.data)
		return;
	json_put(object, name, json_text(passage.text));
	if (passage.text.size == passage.whole_size)
		return;
	if (!json_object_object_get(object, "cut"))
		json_put(object, "cut", json_object_new_object());

	json_object *cut = json_pair("start", count_of(passage.start));

	json_put(cut, "end", count_of(passage.start + passage.text.size));
	json_put(cut, "bytes", count_of(passage.whole_size));
	json_put(json_object_object_get(object, "cut"), name, cut);
}

static void put_start(json_object *object, const char *name, struct bytes text, size_t most)
{
	put_passage(object, name, witness_passage(text, 0, most));
}

/* As a client counts them, in the text with its invalid bytes replaced. */
static json_object *characters_before_mark(const struct passage *passage)
{
	size_t count = 0;

	for (size_t at = 0; at < passage->mark && at < passage->text.size; count++)
		at += (size_t)abs(utf8_sequence(text_from(passage->text, at)));
	return count_of(count);
}

static size_t put_witness(json_object *shown, const struct witness *witness)
{
	static const char *const names[WITNESS_TEXT_COUNT] = {"input",  "expected", "actual",
							      "stdout", "stderr",   "message"};
	size_t size = 0;

	for (size_t i = 0; i < WITNESS_TEXT_COUNT; i++) {
		put_passage(shown, names[i], witness->passages[i]);
		size += witness->passages[i].text.size;
	}
	if (witness->line) {
		json_object *difference = json_pair("line", count_of(witness->line));

		json_put(difference, "expected_at", characters_before_mark(&witness->passages[WITNESS_EXPECTED]));
		json_put(difference, "actual_at", characters_before_mark(&witness->passages[WITNESS_ACTUAL]));
		json_put(shown, "difference", difference);
	}
	return size;
}

static bool has_run(const struct result *result)
{
	return !result->faulted && result->run.end != STEP_NOT_RUN;
}

static void put_exit_code(json_object *shown, const struct result *result)
{
	if (has_run(result) && result->run.end != STEP_TIME_LIMIT)
		json_put(shown, "exit_code", json_object_new_int(result->run.code));
}

/* Returns their size. Whatever did not go through the judge's own cases has no witness yet. */
static size_t put_texts(json_object *shown, const struct judge_case *test, const struct case_outcome *outcome)
{
	auto_free struct witness *late =
		outcome->witness ? NULL : witness_take(test, (struct bytes){0}, outcome, witness_share(1));

	return outcome->witness || late ? put_witness(shown, outcome->witness ?: late) : 0;
}

static json_object *describe_case(size_t index, const struct judge_case *test, const struct case_outcome *outcome)
{
	static const char *const kinds[] = {[CASE_STDIN] = "stdin",
					    [CASE_FUNCTION] = "function",
					    [CASE_ASSERTION] = "assertion",
					    [CASE_NAMED] = "named"};
	const struct result *result = &outcome->result;
	json_object *shown = json_pair("index", count_of(index));

	if (test) {
		report_put_id(shown, test);
		json_put(shown, "kind", json_word(kinds[test->kind]));
	}
	if (test && test->hidden)
		json_put(shown, "hidden", json_object_new_boolean(true));
	json_put(shown, "verdict", json_word(verdict_name(outcome->verdict)));
	json_put(shown, "score", report_score(outcome_score(outcome)));
	if (has_run(result)) {
		json_put(shown, "execution_time_ms", json_measure(result->run.time_us, MS_US));
		json_put(shown, "memory_used_kb", json_measure(result->run.memory_bytes, 1024));
	}
	put_exit_code(shown, result);
	if (result->faulted)
		json_put(shown, "message", json_word(result->fault.text));
	return shown;
}

static enum rank rank_of(const struct case_outcome *outcome, const struct case_outcome *deciding)
{
	if (outcome == deciding)
		return RANK_DECIDING;
	/* These say nothing that the deciding case does not. */
	if (outcome->verdict == VERDICT_SKIPPED || outcome->verdict == VERDICT_NO_CODE ||
	    outcome->verdict == VERDICT_COMPILE_ERROR)
		return RANK_SKIPPED;
	return outcome->verdict == VERDICT_ACCEPTED ? RANK_ACCEPTED : RANK_FAILED;
}

static int compare_indices(const void *a, const void *b)
{
	return json_object_get_int(json_object_object_get(*(json_object *const *)a, "index")) -
	       json_object_get_int(json_object_object_get(*(json_object *const *)b, "index"));
}

static json_object *describe_cases(const struct evidence *evidence)
{
	static const struct judge_case whole = {.kind = CASE_ASSERTION};
	const struct case_outcome *deciding = judge_summarise(evidence->outcomes, evidence->count).deciding;
	json_object *list = json_object_new_array();

	for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
		for (size_t i = 0, spent = 0; i < evidence->count && json_length(list) < MOST_CASES; i++) {
			const struct judge_case *test = evidence->cases ? &evidence->cases[i] : NULL;
			const struct case_outcome *outcome = &evidence->outcomes[i];

			if (rank_of(outcome, deciding) != rank)
				continue;

			json_object *shown = describe_case(i, test, outcome);

			if (spent < text_budgets[rank])
				spent += put_texts(shown, test ?: &whole, outcome);
			json_object_array_add(list, shown);
		}
	}
	json_object_array_sort(list, compare_indices);
	return list;
}

static void put_compile_output(json_object *shown, const struct result *result)
{
	auto_buffer struct buffer text = {0};

	report_append_compile(&result->compile, &text);
	if (text.size)
		put_start(shown, "compile_output", buffer_bytes(&text), COMPILER_BYTES);
}

static void put_run(json_object *shown, const struct job *job, const struct result *result)
{
	if (job && job->input.size)
		put_start(shown, "stdin", job->input, STREAM_BYTES);
	if (result->faulted) {
		json_put(shown, "message", json_word(result->fault.text));
		return;
	}
	put_compile_output(shown, result);
	put_start(shown, "stdout", buffer_bytes(&result->run.out), STREAM_BYTES);
	put_passage(shown, "stderr", witness_passage(buffer_bytes(&result->run.err), SIZE_MAX, STREAM_BYTES));
	put_exit_code(shown, result);
}

json_object *evidence_describe(const struct evidence *evidence)
{
	if (evidence->described)
		return json_object_get(evidence->described);

	const struct job *job = evidence->job;
	json_object *shown = json_object_new_object();

	if (job)
		put_start(shown, "code", evidence->code.data ? evidence->code : job->code, PROGRAM_BYTES);
	if (evidence->completion.data) {
		/* The answer is at its end. */
		put_passage(shown, "completion", witness_passage(evidence->completion, SIZE_MAX, PROGRAM_BYTES));
		put_start(shown, "extracted_code", evidence->extracted, PROGRAM_BYTES);
	}
	if (evidence->function.size)
		put_start(shown, "function", evidence->function, COMPILER_BYTES);
	if (evidence->result)
		put_run(shown, job, evidence->result);
	for (size_t i = 0; i < evidence->count; i++) {
		const struct result *result = &evidence->outcomes[i].result;

		if (!result->faulted && result->compile.end != STEP_NOT_RUN) {
			put_compile_output(shown, result);
			break;
		}
	}
	if (evidence->count)
		json_put(shown, "cases", describe_cases(evidence));
	if (evidence->message)
		put_start(shown, "message", bytes_of(evidence->message), COMPILER_BYTES);
	return shown;
}
