/* `judge`, and what it shares between cases that come with the request and those that are stored. */
#pragma once

#include "datasets/judge/exam.h"
#include "fcgi/execution/operation.h"

operation judge_perform;

/* For the body that is kept of an episode's attempt: a challenge's definition, with `code`. */
operation judge_challenge_copy;

/* Sees an exam once the request is read and the code is found, before any of it runs, and may change it. After false
 * nothing runs, and there is no reply. It is not called where a stored problem's tests are not cases. */
struct judge_hook {
	bool (*call)(void *context, struct exam *exam, struct bytes extracted);
	void *context;
};

/* judge_perform(), with a hook or NULL. */
json_object *judge_with_hook(struct work *work, json_object *body, const struct judge_hook *hook);

/* The program comes as code, or as a model's reply that the code is extracted from. */
struct submitted {
	struct exam exam;
	struct bytes completion, extracted;
	struct bytes session;
	bool is_patch; /* the answer came as `patch` or as `session` */
	const struct judge_hook *hook;
};

/* Reads `code` into the exam's program, or else `completion`, `patch` or `session`. */
void judge_read_answer(struct work *work, json_object *body, struct submitted *submitted);

/* Gives the exam a session's changes, or reports a `patch` that it does not take. False if the work is refused. */
bool judge_take_patch(struct work *work, const struct submitted *submitted, struct exam *exam);

/* Extracts the code if need be, and runs the exam. Returns as an operation does. */
json_object *judge_submitted(struct work *work, struct submitted *submitted);

/* `unrecorded` is why the outcome could not be stored, or NULL. */
json_object *judge_reply(const struct work *work, const struct submitted *submitted,
			 const struct case_outcome *outcomes, const struct error *unrecorded);

/* For a body that has its own `cases`. */
json_object *judge_given_cases(struct work *work, json_object *body, const struct judge_hook *hook);
