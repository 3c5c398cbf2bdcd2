/* The classes whose tests are plain Python assertions about one function: MBPP, MHPP and PAL-Math. */
#include "core/base/asset.h"
#include "datasets/classes/classes.h"
#include "datasets/extract/python.h"
#include "datasets/rows.h"
#include "datasets/submit/evaluation.h"

#define PAPER_PROMPT                                                                                                   \
	"You are an expert Python programmer, and here is your task: {} Your code should pass these tests:\n\n{}"

static struct bytes joined_tests(struct problem *problem, size_t limit)
{
	size_t count = problem_count(problem, "test_list");
	struct buffer tests = {0};

	for (size_t i = 0; i < count && i < limit; i++) {
		buffer_append_text(&tests, i ? "\n" : "");
		text_append(&tests, problem_text(problem, problem_path(problem, "test_list", i, "")));
	}
	return pool_keep(&problem->pool, &tests);
}

static struct bytes paper_prompt(struct problem *problem, size_t tests)
{
	return text_fill(&problem->pool, PAPER_PROMPT, problem_text(problem, "content"), joined_tests(problem, tests));
}

static bool in_paper_style(struct problem *problem)
{
	struct bytes style = problem_text_or(problem, "extra.prompt_style", "default");

	if (!text_among(style, "default paper"))
		problem_refuse(problem, REFUSAL_OPTIONS, "config.extra.prompt_style must be 'default' or 'paper'");
	return problem->options.fewshot || text_is(style, "paper");
}

/* The examples are MBPP's own rows, so they come from the imported set. */
static void append_example(struct problem *problem, const char *id, struct buffer *out)
{
	auto_problem struct problem example = {.config = problem->config, .store = problem->store};
	struct bytes code, line;

	catalog_lookup(TEXT("mbpp"), &example.dataset);
	rows_load(&example, bytes_of(id));
	text_append(out, paper_prompt(&example, SIZE_MAX));
	buffer_append_text(out, "\n[BEGIN]\n");
	for (code = problem_text(&example, "canonical_solution"); text_next_line(&code, &line);)
		text_append(out, text_fill(&example.pool, "{}\n", text_trim_end(line)));
	buffer_append_text(out, "[DONE]\n");
	if (problem_refused(&example))
		problem_refuse(problem, example.refusal, "is_fewshot shows MBPP's task %s: %s", id, example.why.text);
}

void mbpp_prompt(struct problem *problem, struct prompt *prompt)
{
	static const char *const examples[] = {"2", "3", "4"};
	struct buffer shown = {0};

	if (!in_paper_style(problem)) {
		prompt->text = text_fill(&problem->pool, "{} Your code should satisfy these tests:\n\n{}",
					 problem_text(problem, "content"), joined_tests(problem, 1));
	} else if (!problem->options.fewshot) {
		prompt->text = paper_prompt(problem, SIZE_MAX);
	} else {
		for (size_t i = 0; i < COUNT(examples); i++)
			append_example(problem, examples[i], &shown);
		prompt->text = text_fill(&problem->pool, "{}{}\n[BEGIN]\n", pool_keep(&problem->pool, &shown),
					 paper_prompt(problem, 2));
	}
}

void mbpp_plan(struct problem *problem, const struct answer *answer, struct plan *plan)
{
	static const char *const endings[] = {"\nassert", "\n\"\"\"", "if __name__ =="};
	struct pool *pool = &problem->pool;
	struct bytes completion = text_before(answer->text, "[DONE]"), tests = joined_tests(problem, SIZE_MAX);
	struct bytes setup = problem_text_or(problem, "labels.test_setup_code", ""), rest = completion;
	struct bytes code = extract_v1(pool, completion, "python", 0).code, function = python_tested_name(tests);
	struct block written;

	/* What follows the function is the model's own testing. The same text above it is not. */
	for (size_t i = 0; i < COUNT(endings); i++)
		if (python_defines(text_before(code, endings[i]), function) || !python_defines(code, function))
			code = text_before(code, endings[i]);
	if (in_paper_style(problem))
		plan->extracted_code = text_fill(pool, "{}\n{}", setup, code);
	else
		plan->extracted_code = block_next_fenced(&rest, &written) ? written.code : code;
	plan->task.function = function;
	plan_assertions(problem, plan, code, text_fill(pool, setup.size ? "{}\n{}\n" : "{}{}\n", setup, tests));
}

void mhpp_prompt(struct problem *problem, struct prompt *prompt)
{
	struct bytes content = problem_text(problem, "content");

	if (problem_flag(problem, "extra.pretrain_mode"))
		content = extract_pick(&problem->pool, content, "python").code;

	size_t end = text_find_last(content, "\"\"\"");

	prompt->text = text_fill(&problem->pool, "{}\n    e.g. {} \"\"\"",
				 end == TEXT_ABSENT ? content : text_until(content, end),
				 text_before(problem_text(problem, "test"), "\n"));
}

static void describe_with_labels(struct problem *problem, struct evaluation *evaluation)
{
	evaluation->listed->info = json_object_get(problem_container_or_null(problem, "labels", json_type_object));
}

void mhpp_plan(struct problem *problem, const struct answer *answer, struct plan *plan)
{
	struct bytes code = plan_pick(problem, answer, "python").code, tests = problem_text(problem, "test");
	struct bytes content = problem_text(problem, "content");

	if (!text_trim(code).size)
		code = extract_pick(&problem->pool, text_fill(&problem->pool, "{}\n{}", content, answer->text),
				    "python")
			       .code;
	else if (text_is_space(*code.data) && !python_last_function(code).size) /* a fence with only the body */
		code = text_fill(&problem->pool, "{}{}", python_without_prose(&problem->pool, content), code);
	plan->extracted_code = code;
	plan->task.function = python_tested_name(tests);
	plan->describe = describe_with_labels;
	plan_assertions(problem, plan, code, tests);
}

struct bytes mhpp_category(json_object *result)
{
	json_object *category = NULL;

	json_pointer_get(result, "/tests/0/test_info/difficulty_type", &category);
	return json_object_is_type(category, json_type_string) ? json_bytes(category) : TEXT("");
}

static struct bytes palmath_code(struct bytes completion)
{
	struct block block;

	while (block_next_fenced(&completion, &block))
		if (text_has(block.code, "def solution("))
			return block.code;
	return TEXT("");
}

/* The expected answer moves from the row's files into the tests, which the answer cannot see. */
void palmath_plan(struct problem *problem, const struct answer *answer, struct plan *plan)
{
	struct pool *pool = &problem->pool;
	struct plan files = {0};
	struct bytes expected = {0};

	plan_assets(problem, &files);
	for (size_t i = 0; i < files.task.program.file_count; i++)
		if (text_ends(bytes_of(files.task.program.files[i].path), "/answer.json"))
			expected = files.task.program.files[i].data;
	if (!expected.data) {
		problem_refuse(problem, REFUSAL_ROW, "field 'test.asset' has no answer.json");
		return;
	}
	plan->extracted_code = palmath_code(answer->text);
	plan->task.helpers = asset_get("datasets/assets/math_answer.py");
	plan->task.function = TEXT("solution_as_text");
	plan_assertions(
		problem, plan,
		text_fill(pool, "{}\n\ndef solution_as_text():\n    return str(solution())\n", plan->extracted_code),
		text_fill(pool, "assert is_right(solution_as_text(), {})\n", text_python_literal(pool, expected)));
	plan->row_source = TEXT("import sympy"); /* the checker loads it only when it must */
}
