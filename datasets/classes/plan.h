/* What a class makes of a row: a prompt, and with an answer, all that is needed to judge it. Nothing here runs. */
#pragma once

#include "datasets/extract/extract.h"
#include "datasets/extract/golang.h"
#include "datasets/judge/exam.h"
#include "datasets/problem/problem.h"

#define MARK "#<INSERT>"

struct answer {
	struct bytes text;          /* a class gets it without the thinking */
	json_object *custom_blocks; /* what the client's extraction logic found, as [priority, code, language] */
};

enum family {
	FAMILY_PROGRAM, /* the answer is joined with tests into one program, which must prove that they ran */
	FAMILY_CASES,   /* the judge runs `exam`: Python assertions, or cases whose results are compared outside */
	FAMILY_TEXT,    /* nothing runs: the answer is right unless `objection` is set */
};

struct evaluation;

/* Everything belongs to the problem. */
struct plan {
	enum family family;
	const char *language;
	const char *objection; /* why the answer is wrong whatever it would do */
	bool no_code;          /* none was found in the answer */
	bool may_be_cut;       /* no closing fence shows that the code is all there */

	/* For the reply. NULL data is null. */
	struct bytes extracted_code, full_code, test_code;
	const char *extracted_type;

	/* Its `program` has the files in both families that run. The time limits start as the class's, and the memory
	 * limit is 0 unless the row sets one. */
	struct exam exam;
	bool row_sets_limit; /* so `run_us` is not a default, and may not be lowered to the account's ceiling */

	/* FAMILY_PROGRAM runs `head`, which has the answer, and then `tests`, which comes from the row. */
	struct bytes head, tests;
	const char *fetch; /* a file for `describe` to read, or NULL */
	/* Optional. Says why a run that succeeded is wrong all the same, or returns NULL. */
	const char *(*review)(const struct plan *plan, const struct result *result);
	struct bytes expected_mark; /* for `review` */

	/* The row's own source. A library that it names and the host lacks is our failure, not the answer's. */
	struct bytes row_source;

	/* Optional. Adds what is special to the class to a finished evaluation. */
	void (*describe)(struct problem *problem, struct evaluation *evaluation);
};

/* Whether its outcomes are those of its exam's cases. */
static inline bool plan_runs_cases(const struct plan *plan)
{
	return plan->family == FAMILY_CASES && !plan->objection;
}

/* An entry of the reply's `tests`. */
struct evaluated_case {
	struct case_outcome *outcome;
	json_object *info; /* owned; may be NULL */
};

struct evaluation {
	/* The caller may give these. `amend` changes the plan before anything of it runs, or refuses the problem. */
	void (*amend)(struct problem *problem, struct plan *plan, void *context);
	void *context;
	bool undescribed; /* the plan's `describe`, which is for Sandbox Fusion's reply, is left out */
	bool witnessed;   /* its cases get witnesses; see witness.h */

	bool concluded;             /* there is a verdict, even if the problem was then refused for it */
	json_object *custom_blocks; /* the plan may borrow from them */
	struct plan plan;
	enum verdict verdict;
	enum guard guard;
	const char *message; /* why it was rejected, where the run does not show it; or NULL */

	struct case_outcome *outcomes;
	size_t outcome_count;
	struct evaluated_case *listed;
	size_t listed_count;
	json_object *extra; /* the class's own members of the reply's `extra` */
};

struct prompt {
	struct bytes text;
	json_object *labels; /* a new reference. Left NULL, the row's `labels` are used. */
};

typedef void prompt_fn(struct problem *problem, struct prompt *prompt);
typedef void plan_fn(struct problem *problem, const struct answer *answer, struct plan *plan);

/* The part of a model's reply that answers this problem. */
struct bytes plan_answer_text(struct problem *problem, struct bytes reply);

/* extract_code(), with the client's own candidates and options. */
struct extraction plan_pick(struct problem *problem, const struct answer *answer, struct plan *plan,
			    const struct sought *sought);

/* examples_remove(), for code that plan_pick() found. */
struct bytes plan_without_examples(struct problem *problem, const struct plan *plan, struct bytes code,
				   const struct sought *sought);

/* The options' language; else the answer's own, if `by_tag`; else the row's, which may be NULL for Python. */
const struct language *plan_language(struct problem *problem, const struct answer *answer, const struct plan *plan,
				     const struct language *of_row, bool by_tag);

/* Both, for a plan whose cases and language are set. Sets its code. */
void plan_pick_for_cases(struct problem *problem, const struct answer *answer, struct plan *plan);

/* Lets `extra.guard` replace the guard that the plan has. */
void plan_choose_guard(struct problem *problem, struct plan *plan);

/* Plans Python assertions, under the isolated guard unless `extra.guard` or the tests themselves rule it out. */
void plan_assertions(struct problem *problem, struct plan *plan, struct bytes code, struct bytes tests);

void plan_program(struct problem *problem, struct plan *plan, const char *language, struct bytes head,
		  struct bytes tests);

/* Makes room for FAMILY_CASES' cases. NULL when memory has run out. */
struct judge_case *plan_cases(struct problem *problem, struct plan *plan, size_t count);

/* Refuses a row whose `exam.function`, read from `path`, is not an identifier. */
void plan_check_function(struct problem *problem, const struct plan *plan, const char *path);

/* Random letters and digits, for marking output as the tests' own. */
struct bytes plan_nonce(struct problem *problem);

/* Adds a file, replacing an earlier one of the same path. */
void plan_file(struct problem *problem, struct plan *plan, struct bytes path, struct bytes data);

/* Adds the files of `test.asset`, an object of path to base64. */
void plan_assets(struct problem *problem, struct plan *plan);

/* Plans a JUnit run of the types that the answer and the tests declare, one to a file. */
void plan_junit(struct problem *problem, struct plan *plan, struct bytes completion, struct bytes tests);
