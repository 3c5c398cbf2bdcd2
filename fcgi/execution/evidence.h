/* The result of a kept run, in one shape whatever protocol brought it. Its size is bounded, however much was printed.
 */
#pragma once

#include "datasets/json/json.h"
#include "datasets/judge/exam.h"

/* Borrows everything, and any of it may be missing. */
struct evidence {
	const struct job *job;
	const struct result *result; /* of a program that was only run */

	struct bytes completion, extracted; /* a model's reply, and the code that was found in it */
	struct bytes code;                  /* in place of the job's */
	struct bytes function;              /* under test */
	const struct judge_case *cases;     /* NULL where the tests are a part of the code */
	const struct case_outcome *outcomes;
	size_t count;
	const char *message;

	json_object *described; /* in place of all that, where it does not last until the record ends */
};

struct evidence evidence_of_exam(const struct exam *exam, const struct case_outcome *outcomes);

json_object *evidence_describe(const struct evidence *evidence);
