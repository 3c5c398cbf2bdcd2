/* What the judge is given, and what it gives back. */
#pragma once

#include "core/job/blob.h"
#include "core/job/job.h"
#include "datasets/judge/compare/compare.h"
#include "datasets/judge/signature/signature.h"
#include "store/scoring.h"

struct diff;
struct repo_task;
struct witness;

enum case_kind {
	CASE_STDIN,     /* `input` is standard input, and `expected` the output; run as contest judges do */
	CASE_FUNCTION,  /* `input` is a JSON array of arguments, and `expected` the JSON of the result */
	CASE_ASSERTION, /* `input` is Python source, set-up included, that runs after the program and must not raise */
	CASE_NAMED,     /* `input` names one of the tests of the exam's `task` */
};

struct judge_case {
	enum case_kind kind;
	struct bytes input, expected;
	const struct blob *stored_input, *stored_expected; /* where not NULL, these hold the texts instead */
	struct bytes also_accepted;                        /* a second right answer, if its data is not NULL */
	bool hidden;                                       /* the outcome keeps none of the program's output */
	struct bytes id;                                   /* JSON, for the reply to repeat; or empty */
	struct stake stake;
	struct bytes checker_args; /* after the checker's own, and the interactor's */
	double max_score;          /* above 0, it replaces theirs; below, a Kattis score is ignored */
};

enum guard {
	/* The tests run in a sandbox of their own and call the program across a socket. */
	GUARD_ISOLATED,
	/* The tests run in the program's process, which must prove that they ran to their end. */
	GUARD_COMPLETION,
};

enum checker_kind {
	CHECKER_EXIT_CODE,
	CHECKER_TESTLIB,
	CHECKER_KATTIS,
	CHECKER_CMS,
	CHECKER_OPEN_R1,
	CHECKER_KIND_COUNT,
};

/* Or an interactor. There is none unless its job has a language. */
struct checker {
	struct job job; /* its code, files and limits */
	enum checker_kind kind;
	struct bytes args; /* NUL-terminated words, after those that its kind has */
	double max_score;  /* the points that stand for full marks; 0 for what is usual for its kind */
};

/* Paths that take the place of the program's standard streams; each may be NULL. */
struct io_files {
	const char *input, *output;
};

/* One program, the cases that it must pass, and how they are judged. Borrows everything that it points to. */
struct exam {
	const struct config *config; /* needed only for cases that have blobs */
	/* The language, code, files and limits. The language must suit every case: see exam_suits(). */
	struct job program;
	/* If there are any, an answer is in one of these, and in the first unless it says otherwise. */
	const struct language *const *languages;
	size_t language_count;
	/* So many of the program's files, the last ones, came with the answer. The tests' sandbox does not get them. */
	size_t answer_file_count;
	const struct judge_case *cases;
	size_t case_count;
	struct comparison comparison;    /* function cases use only its tolerance and COMPARE_UNORDERED */
	bool stop_on_failure;            /* cases after the first that fails, in order, are skipped */
	const struct sequence *sequence; /* or NULL; only sequence_run() heeds it */
	size_t keep_output_bytes;        /* of each stream of each case; 0 keeps everything */
	size_t witness_bytes;            /* above 0, each outcome gets a witness with so much of each text */

	/* An identifier. Function cases call it, or the method of `Solution` that has this name. For assertion cases
	 * it is optional, and names what comes from the program even if `helpers` or Python defines it too. */
	struct bytes function;
	const struct signature *signature; /* of `function`, or NULL */
	const struct driven *driven;       /* judge_run()'s own: the program for function cases, if it needs a driver */
	/* Python that ends with the first lines of `function`. An answer that is only a body continues it, and any
	 * other gets the imports and helpers that precede the function. */
	struct bytes continues;

	/* Assertion cases: source that runs before the tests, on their side only (HumanEval's prompt, say). The tests
	 * take what it defines from here and never from the program. They may use a standard module, or `np`, without
	 * importing it. Any other name that they lack is the program's. */
	struct bytes helpers;
	/* Assertion cases: the strongest guard to use. Tests that need to share a process with the program (mocks,
	 * captured output, callbacks) get GUARD_COMPLETION by themselves, so most callers leave this zero. */
	enum guard guard;
	/* Assertion cases that have a `function`: give the program the names and limits that function cases have. */
	bool preamble;
	/* Python function and assertion cases: run the program as "__main__" rather than as the module "solution". */
	bool as_main;

	struct checker checker;    /* replaces the comparison */
	struct checker interactor; /* talks to the program, and decides unless it leaves that to the checker */
	struct io_files io_files;

	/* Or NULL. With one, the program's code is a diff, its files are a repository, and all cases are named. */
	const struct repo_task *task;
	const struct diff *changes; /* or NULL. They take the place of that diff */

	const struct score_group *groups;
	size_t group_count;
};

static inline bool exam_has_checkers(const struct exam *exam)
{
	return exam->checker.job.language || exam->interactor.job.language;
}

/* The interactor's clock runs while it waits for the program, and in a deadlock the program's must run out first. */
static inline int64_t exam_interactor_us(const struct exam *exam)
{
	return exam->interactor.job.run_us + exam->program.run_us;
}

/* Sets the limits of the checker and the interactor. */
void exam_limit_checkers(struct exam *exam, int64_t compile_us, int64_t run_us, int64_t memory_bytes);

bool case_suits(enum case_kind kind, const struct language *language);
/* The same for a case of this exam, whose signature lets function cases run in more languages. */
bool exam_suits(const struct exam *exam, enum case_kind kind, const struct language *language);
bool exam_suits_all(const struct exam *exam, const struct language *language);

enum verdict {
	VERDICT_SANDBOX_ERROR, /* zero is never success; the result's `fault` says why */
	VERDICT_ACCEPTED,
	VERDICT_WRONG_ANSWER,
	VERDICT_RUNTIME_ERROR,
	VERDICT_TIMEOUT,
	VERDICT_MEMORY_LIMIT,
	VERDICT_OUTPUT_LIMIT,
	VERDICT_COMPILE_ERROR,
	VERDICT_SKIPPED,       /* after a failure, or cancelled */
	VERDICT_CHECKER_ERROR, /* the checker, or an assertion case's own source, is broken; `message` says how */
	VERDICT_NO_CODE,       /* a model's reply holds nothing to run */
	VERDICT_PATCH_ERROR,   /* a diff does not apply */
};

#define DIFFERENCE_BYTES 200

struct excerpt {
	size_t size;
	char text[DIFFERENCE_BYTES];
};

/* Where a wrong answer first parts from the expected one. */
struct difference {
	size_t line; /* of the answer, from 1; 0 when there is none to show */
	struct excerpt expected, got;
	struct mismatch at;
};

struct case_outcome {
	enum verdict verdict;
	double partial_score; /* what a wrong answer earned, below 1 */
	enum guard guard;     /* of an assertion case */
	/* The program's run. For an assertion case it reads as if program and tests were one script: both outputs,
	 * and a non-zero exit code unless the case is accepted. */
	struct result result;
	bool passed_over;       /* skipped because of another case's verdict, so it decides nothing */
	bool truncated;         /* output was cut to keep_output_bytes, after it was judged */
	struct buffer returned; /* a function's result, as JSON; or the file that holds the answer */
	bool answered_in_file;
	struct buffer message; /* what the checker said, or why there is no result */
	struct difference difference;
	struct witness *witness;           /* or NULL */
	struct buffer restored, unapplied; /* NUL-terminated paths: the parts of a diff that had no effect */
};

struct judge_summary {
	/* The first that is not accepted, except that a sandbox error and then a checker error outrank the rest. */
	enum verdict verdict;
	const struct case_outcome *deciding; /* the case that has it; NULL when all are accepted */
	size_t passed;
	bool scored; /* false after a sandbox or checker error */
};

struct judge_summary judge_summarise(const struct case_outcome *outcomes, size_t count);

/* From 0 to 1; or SCORE_UNKNOWN after a sandbox or checker error. */
double outcome_score(const struct case_outcome *outcome);
/* The same for the whole exam, with an outcome for each case. Writes each group's too, unless that array is NULL. */
double exam_score(const struct exam *exam, const struct case_outcome *outcomes, double *group_scores);

/* The one place that names how a job ended. VERDICT_ACCEPTED here means only that it ran and exited with 0. */
enum verdict verdict_of_run(const struct result *result);

const char *verdict_name(enum verdict verdict);
const char *guard_name(enum guard guard);
