/* The classes whose tests are inputs and outputs: CommonOJ and LiveCodeBench. */
#include "core/base/asset.h"
#include "core/base/clock.h"
#include "datasets/classes/classes.h"
#include "datasets/extract/blocks.h"
#include "datasets/extract/python.h"

#define SHOWN_CHARACTERS 1000
#define SHOWN_END 498

static const struct wording {
	const char *language, *english, *chinese;
} wordings[] = {
	{"cpp", "a complete C++ program, with a main function,", "一个包含 main 函数的完整 C++ 程序"},
	{"python", "a complete Python script", "一个完整的 Python 脚本"},
	{"java", "a complete Java program, with a public class named Main,", "一个完整的 Java 程序（公共类名为 Main）"},
	{"", "a complete program", "一个完整的程序"},
	{NULL, "a complete program in {}", "一个完整的 {} 程序"},
};

void commonoj_prompt(struct problem *problem, struct prompt *prompt)
{
	const char *language = problem->options.language ? problem->options.language->id : "";
	const struct wording *wording = wordings;
	bool chinese = locale_is(problem, "zh");

	while (wording->language && strcmp(wording->language, language) != 0)
		wording++;
	prompt->text = text_fill(
		&problem->arena,
		chinese ? "{}\n\n请编写{}来解决上述问题，从标准输入读取数据，并把结果写到标准输出。"
			: "{}\n\nWrite {} that solves this problem, reading standard input and writing "
			  "standard output.",
		problem_text(problem, "content"),
		text_fill(&problem->arena, chinese ? wording->chinese : wording->english, bytes_of(language)));
}

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

static struct bytes shortened(struct arena *arena, struct bytes text)
{
	size_t characters = 0, head = 0, tail = text.size;

	for (size_t at = 0; at < text.size && characters <= SHOWN_CHARACTERS; at++)
		if (starts_character(text.data[at]) && characters++ == SHOWN_END)
			head = at;
	if (characters <= SHOWN_CHARACTERS)
		return text;
	for (characters = 0; characters < SHOWN_END;)
		characters += starts_character(text.data[--tail]);
	return text_fill(arena, "{}...{}", text_until(text, head), text_from(text, tail));
}

static void describe_cases(struct problem *problem, struct evaluation *evaluation)
{
	bool in_full = problem_flag(problem, "extra.return_full_case");

	for (size_t i = 0; i < evaluation->listed_count; i++) {
		struct bytes input = evaluation->plan.exam.cases[i].input,
			     output = evaluation->plan.exam.cases[i].expected;
		struct evaluated_case *listed = &evaluation->listed[i];

		if (!in_full && listed->outcome->verdict == VERDICT_ACCEPTED) {
			input = shortened(&problem->arena, input);
			output = shortened(&problem->arena, output);
		}
		listed->info = json_pair("input", json_pair("stdin", json_text(input)));
		json_put(listed->info, "output", json_pair("stdout", json_text(output)));
	}
}

void commonoj_plan(struct problem *problem, const struct answer *answer, struct plan *plan)
{
	struct judge_case *cases = plan_cases(problem, plan, problem_count(problem, "test"));

	if (!problem->options.language && !problem->options.by_tag) {
		problem_refuse(problem, REFUSAL_OPTIONS, "config.language is required for CommonOJDataset");
		return;
	}
	for (size_t i = 0; i < plan->exam.case_count; i++) {
		cases[i].input = problem_text(problem, problem_path(problem, "test", i, "input.stdin"));
		cases[i].expected = problem_text(problem, problem_path(problem, "test", i, "output.stdout"));
	}
	plan->language = plan_language(problem, answer, plan, NULL, true)->id;
	if (text_among(bytes_of(plan->language), "cpp go java"))
		plan->exam.program.run_us = 10 * SECOND_US;
	plan_pick_for_cases(problem, answer, plan);
	plan->exam.comparison = (struct comparison){
		.mode = COMPARE_TRIMMED,
		.tolerance = {.absolute = 1e-15, .relative = 1e-5},
		.fold_case = problem_flag(problem, "extra.ignore_case"),
	};
	plan->exam.stop_on_failure = !problem_flag(problem, "extra.run_all_cases");
	plan->describe = describe_cases;
}

static struct bytes first_block(struct arena *arena, struct bytes text)
{
	struct block block;

	return blocks_next(arena, &(struct blocks){.rest = text}, &block) ? block.code : TEXT("");
}

void livecode_prompt(struct problem *problem, struct prompt *prompt)
{
	struct bytes content = prompt->text = problem_text(problem, "content");

	if (!problem->options.fewshot)
		return;

	struct bytes question = text_trim(text_before(text_after(content, "### Question:"), "### Format:"));
	struct bytes starter = first_block(&problem->arena, text_after(content, "### Format:"));
	bool scripted = !starter.size || text_has(starter, "# YOUR CODE HERE");
	struct bytes examples = asset_get(scripted ? "datasets/assets/prompts/livecode_stdin.txt"
						   : "datasets/assets/prompts/livecode_function.txt");

	if (!question.size)
		problem_refuse(problem, REFUSAL_ROW, "field 'content' has no '### Question:' section");
	prompt->text = text_fill(
		&problem->arena,
		"{}\n### Question:\n{}\n\n### Format: {}\n" FENCE "python\n{}\n" FENCE "\n\n### Answer:\n", examples,
		question, scripted ? TEXT("Read standard input and write standard output.") : TEXT("Finish this code."),
		scripted ? TEXT("# YOUR CODE HERE") : starter);
}

/* Fusion reports the whole run as one test: on failure, exit code 255 and a Python dictionary on stdout. */
static void describe_as_one_run(struct problem *problem, struct evaluation *evaluation)
{
	struct arena *arena = &problem->arena;
	size_t last = evaluation->listed_count - 1;
	struct case_outcome *outcome = evaluation->listed[0].outcome = evaluation->listed[last].outcome;
	const struct judge_case *failed = &evaluation->plan.exam.cases[last];
	struct step *run = &outcome->result.run;
	struct bytes errors = buffer_bytes(&run->err), label = TEXT("error"), detail = errors;
	struct bytes cause = TEXT("-4, 'error_message': 'Runtime Error'");

	evaluation->listed_count = 1;
	if (outcome->verdict == VERDICT_ACCEPTED)
		return;
	if (evaluation->plan.no_code) {
		cause = TEXT("-1, 'error_message': 'Unable to extract code'");
	} else if (outcome->verdict == VERDICT_WRONG_ANSWER) {
		cause = TEXT("-2, 'error_message': 'Wrong Answer'");
		label = TEXT("output");
		detail = buffer_bytes(failed->kind == CASE_FUNCTION ? &outcome->returned : &run->out);
	} else if (outcome->verdict == VERDICT_TIMEOUT) {
		cause = TEXT("-3, 'error_message': 'Time Limit Exceeded'");
	} else if (outcome->verdict == VERDICT_COMPILE_ERROR || text_has(errors, "\nSyntaxError") ||
		   text_has(errors, "\nIndentationError")) {
		cause = TEXT("-1, 'error_message': 'Compilation Error'");
	}

	struct bytes report = text_fill(arena, "{'error_code': {}, 'inputs': {}, 'expected': {}, '{}': {}}\n", cause,
					text_python_literal(arena, shortened(arena, failed->input)),
					text_python_literal(arena, shortened(arena, failed->expected)), label,
					text_python_literal(arena, shortened(arena, detail)));

	buffer_free(&run->out);
	text_append(&run->out, report);
	run->end = STEP_EXITED;
	run->code = 255;
}

static struct bytes livecode_preamble(struct arena *arena)
{
	static const char modules[] =
		"string re datetime collections heapq bisect copy math random statistics itertools "
		"functools operator io sys json";
	struct buffer out = {0};
	struct bytes module;

	for (struct bytes rest = bytes_of(modules); bytes_next_word(&rest, &module);)
		text_append(&out, text_fill(arena, "from {} import *\n", module));
	buffer_append_text(&out, "from builtins import *\nfrom typing import *\n");
	for (struct bytes rest = bytes_of(modules); bytes_next_word(&rest, &module);)
		text_append(&out, text_fill(arena, "import {}\n", module));
	buffer_append_text(&out, "sys.setrecursionlimit(600000)\n");
	return arena_keep(arena, &out);
}

/* Each line of the input is one argument. An expected list of one element may stand for that element. */
static void as_function_case(struct arena *arena, struct judge_case *test)
{
	struct bytes expected = text_trim(test->expected);

	test->kind = CASE_FUNCTION;
	test->input = text_fill(arena, "[{}]", text_replace(arena, text_trim(test->input), "\n", TEXT(",")));
	if (text_starts(expected, "[") && text_ends(expected, "]"))
		test->also_accepted = text_until(text_from(expected, 1), expected.size - 2);
}

void livecode_plan(struct problem *problem, const struct answer *answer, struct plan *plan)
{
	static const char inputs[] = "test.input_output.inputs", outputs[] = "test.input_output.outputs";
	struct judge_case *cases = plan_cases(problem, plan, problem_count(problem, inputs));
	struct exam *exam = &plan->exam;

	if (problem_count(problem, outputs) != exam->case_count)
		problem_refuse(problem, REFUSAL_ROW, "fields '%s' and '%s' differ in length", inputs, outputs);
	exam->function = problem_text_or(problem, "test.input_output.fn_name", "");
	plan_check_function(problem, plan, "test.input_output.fn_name");
	for (size_t i = 0; i < exam->case_count; i++) {
		cases[i].input = problem_text(problem, problem_path(problem, inputs, i, ""));
		cases[i].expected = problem_text(problem, problem_path(problem, outputs, i, ""));
		if (exam->function.size)
			as_function_case(&problem->arena, &cases[i]);
	}
	plan->language = "python";
	plan_pick_for_cases(problem, answer, plan);
	plan->full_code = plan->extracted_code;
	plan->test_code = livecode_preamble(&problem->arena);
	plan->describe = problem_flag(problem, "extra.each_test") ? describe_cases : describe_as_one_run;
	exam->program.code = python_with_preamble(&problem->arena, plan->test_code, exam->program.code);
	exam->comparison = (struct comparison){COMPARE_NONBLANK, .tolerance = {.absolute = 1e-8, .relative = 1e-5}};
	exam->stop_on_failure = plan->describe == describe_as_one_run || !problem_flag(problem, "extra.run_all_cases");
}
