/* `judge` with `dataset` and `problem`, or with `challenge`, in place of `cases`. A dataset's problem goes the way
 * that it does for `submit`, so that the two cannot disagree. */
#include "datasets/extract/syntax.h"
#include "datasets/fields/spelling.h"
#include "datasets/judge/exam_fields.h"
#include "datasets/judge/suite.h"
#include "fcgi/episodes/challenge.h"
#include "fcgi/episodes/languages.h"
#include "fcgi/execution/evaluate.h"
#include "fcgi/execution/keeping.h"
#include "fcgi/operations/judge.h"

struct asked {
	struct work *work;
	json_object *body, *reply;
	struct submitted submitted;
	struct problem_options options;
	struct bytes dataset, challenge;
	json_object *problem;
	bool stop_on_failure, reveal;
};

#define ASKED(name, reader, member, required)                                                                          \
	{                                                                                                              \
		name, reader, offsetof(struct asked, member), required                                                 \
	}

static bool has(json_object *body, const char *name)
{
	return spelling_have(body, &(struct spelling){.name = name});
}

static bool has_hidden_case(const struct exam *exam)
{
	for (size_t i = 0; i < exam->case_count; i++)
		if (exam->cases[i].hidden)
			return true;
	return false;
}

/* A checker is given each case and can say it in its score. A tolerance finds an expected number by bisection. */
static bool may_amend(struct work *work, json_object *body, const struct exam *exam)
{
	static const char *const revealing[] = {"checker", "interactor", "tolerance"};

	for (size_t i = 0; work->caller.scope < SCOPE_FULL && i < COUNT(revealing); i++)
		if (has(body, revealing[i]) && has_hidden_case(exam))
			return work_deny(
				work, DENIAL_FORBIDDEN, "hidden_cases",
				"This problem has hidden cases, so a request's own `%s` needs a key of scope full",
				revealing[i]);
	return true;
}

static bool reveal(struct asked *asked, struct exam *exam)
{
	static const struct field fields[] = {ASKED("reveal", field_boolean, reveal, false), {0}};
	struct work *work = asked->work;

	if (!exam->task || !fields_read(&work->validation, asked->body, fields, asked) || !asked->reveal)
		return true;
	if (work->caller.scope < SCOPE_FULL && has_hidden_case(exam))
		return work_deny(work, DENIAL_FORBIDDEN, "hidden_cases",
				 "This problem has hidden tests, so `reveal` needs a key of scope full");
	return suite_reveal(&work->validation.arena, exam) || work_out_of_memory(work);
}

static bool amend(struct asked *asked, struct exam *exam)
{
	struct work *work = asked->work;

	return may_amend(work, asked->body, exam) && reveal(asked, exam) &&
	       exam_amend(&work->validation, asked->body, exam);
}

static void amend_plan(struct problem *problem, struct plan *plan, void *context)
{
	struct asked *asked = context;
	const struct judge_hook *hook = asked->submitted.hook;

	/* An empty program runs only to check the row. */
	plan->exam.stop_on_failure = asked->stop_on_failure || plan->no_code;
	if (!judge_take_patch(asked->work, &asked->submitted, &plan->exam))
		problem_refuse(problem, REFUSAL_OPTIONS, "the request does not suit the problem");
	/* Tests that are one program with the answer have no comparison, and options could turn their asserts off. */
	if (plan->family != FAMILY_CASES || problem_refused(problem))
		return;
	plan->exam.program.language = language_find(&problem->config->languages, plan->language);
	if (!amend(asked, &plan->exam))
		problem_refuse(problem, REFUSAL_OPTIONS, "the request does not suit the problem");
	else if (hook && !plan->objection && !plan->no_code &&
		 !hook->call(hook->context, &plan->exam, plan->extracted_code))
		problem_refuse(problem, REFUSAL_CANCELLED, "the answer need not run");
}

/* Where the tests are one program, or nothing had to run, the reply has one case that stands for them all. */
static void reply_evaluation(struct asked *asked, struct evaluation *evaluation, const struct error *unrecorded)
{
	static const struct judge_case whole = {.kind = CASE_STDIN};
	struct submitted *submitted = &asked->submitted;
	const struct plan *plan = &evaluation->plan;
	struct exam *exam = &submitted->exam;

	*exam = plan->exam;
	if (plan->family != FAMILY_CASES || plan->objection) {
		*exam = (struct exam){.program = plan->exam.program, .cases = &whole, .case_count = 1};
		if (evaluation->message && !evaluation->outcomes->message.size)
			buffer_append_text(&evaluation->outcomes->message, evaluation->message);
	}
	for (size_t i = 0; evaluation->verdict == VERDICT_NO_CODE && i < exam->case_count; i++)
		evaluation->outcomes[i].verdict = VERDICT_NO_CODE;
	submitted->extracted = plan->extracted_code;
	asked->reply = judge_reply(asked->work, submitted, evaluation->outcomes, unrecorded);
}

/* A broken checker and a failed sandbox are verdicts here, where `submit` has to refuse. */
static bool has_verdict(struct problem *problem, const struct evaluation *evaluation)
{
	return !problem_refused(problem) ||
	       (evaluation->concluded && problem->refusal != REFUSAL_UNAVAILABLE && !problem->arena.failed &&
		(evaluation->verdict == VERDICT_SANDBOX_ERROR || evaluation->verdict == VERDICT_CHECKER_ERROR));
}

static void judge_problem(struct asked *asked)
{
	static const struct field fields[] = {
		ASKED("dataset", field_string, dataset, true),
		ASKED("problem", field_problem_id, problem, true),
		ASKED("language", field_language, options.language, false),
		ASKED("extra", field_object, options.extra, false),
		{0},
	};
	struct work *work = asked->work;
	struct bytes completion = asked->submitted.completion, key;
	auto_problem struct problem problem = {0};
	auto_evaluation struct evaluation evaluation = {.amend = amend_plan, .context = asked, .undescribed = true};
	struct error err;

	if (!fields_read(&work->validation, asked->body, fields, asked) ||
	    !work_open_dataset(work, asked->dataset, &problem))
		return;
	problem.options = asked->options;
	problem.options.verbatim = !completion.data;
	problem.options.by_tag = true;
	problem_id_key(&work->validation.arena, asked->problem, &key);
	rows_load(&problem, key);

	int recorded = evaluate_answer(
		work, &problem, completion.data ? completion : asked->submitted.exam.program.code, &evaluation, &err);

	if (work->denial || work->validation.problems)
		return;
	if (has_verdict(&problem, &evaluation))
		reply_evaluation(asked, &evaluation, recorded < 0 ? &err : NULL);
	else
		work_accepts(work, &problem);
}

static bool set_limits(struct asked *asked, struct exam *exam)
{
	struct work *work = asked->work;
	const struct allowance *allowance = &work->allowance;
	struct job *program = &exam->program;

	program->run_us = asked->options.run_us ?: program->run_us;
	program->memory_bytes = asked->options.memory_bytes ?: program->memory_bytes;
	program->compile_us = max64(program->run_us, allowance->job.compile_us);
	exam->stop_on_failure = asked->stop_on_failure;
	return work_within_limits(work, program, allowance->most_us);
}

/* `python` also stands for python-restricted, as a block's tag does. */
static bool names_runtime(json_object *body, const struct language *runtime)
{
	const char *name = json_object_get_string(spelling_get(body, "language"));
	const struct syntax *syntax = name ? syntax_named(bytes_of(name)) : NULL;

	return !name || (syntax && syntax == syntax_of(runtime->id));
}

static void judge_challenge(struct asked *asked)
{
	static const struct field fields[] = {ASKED("challenge", field_string, challenge, true), {0}};
	struct work *work = asked->work;
	json_object *body = asked->body;
	auto_validation struct validation validation = work_validation(work);
	auto_json json_object *stored = NULL;
	struct challenge challenge = {0};
	struct exam *exam = &challenge.exam;

	if (!fields_read(&work->validation, body, fields, asked) || !challenge_load(work, asked->challenge, &stored))
		return;
	if (!challenge_read(&validation, stored, &challenge))
		work_deny(work, DENIAL_UNAVAILABLE, "runtime_unavailable",
			  "The challenge no longer suits the server's configuration; PUT it again to see why");
	else if (!exam->program.language)
		work_deny(work, DENIAL_INVALID, "model_only",
			  "This challenge runs no code: send `answers` to episodes");
	if (work->denial || !set_limits(asked, exam))
		return;

	const struct language *runtime = exam->program.language;

	/* So that another `language` is refused, and not judged as this one. */
	if (!exam->language_count && !names_runtime(body, runtime)) {
		exam->languages = &runtime;
		exam->language_count = 1;
	}
	if (!languages_choose(&work->validation, body, exam, asked->submitted.completion.data) ||
	    !judge_take_patch(work, &asked->submitted, exam) || !amend(asked, exam))
		return;
	work->notes.subject.problem = text_string(&work->validation.arena, asked->challenge);
	exam->program.code = asked->submitted.exam.program.code;
	asked->submitted.exam = *exam;
	asked->reply = judge_submitted(work, &asked->submitted);
}

static json_object *judge_stored(struct work *work, json_object *body, const struct judge_hook *hook)
{
	static const struct field fields[] = {
		ASKED("timeout", field_timeout, options.run_us, false),
		ASKED("memory_limit_MB", field_memory, options.memory_bytes, false),
		ASKED("stop_on_failure", field_boolean, stop_on_failure, false),
		{0},
	};
	struct asked asked = {work, body, .submitted.hook = hook};

	judge_read_answer(work, body, &asked.submitted);
	fields_read(&work->validation, body, fields, &asked);
	if (has(body, "challenge") && has(body, "dataset"))
		validation_report(&work->validation, "value_error", NULL, NULL,
				  "Send either `dataset` and `problem`, or `challenge`");
	else
		(has(body, "challenge") ? judge_challenge : judge_problem)(&asked);
	return asked.reply;
}

json_object *judge_with_hook(struct work *work, json_object *body, const struct judge_hook *hook)
{
	/* Released clients may send any of these names beside their cases, as notes of their own. */
	if (!has(body, "cases") && !task_is_given(body) &&
	    (has(body, "dataset") || has(body, "problem") || has(body, "challenge")))
		return judge_stored(work, body, hook);
	return judge_given_cases(work, body, hook);
}

json_object *judge_perform(struct work *work, json_object *body)
{
	keeping_take_request(work, &work->notes, has(body, "session") ? NULL : "judge", body);
	return judge_with_hook(work, body, NULL);
}

json_object *judge_challenge_copy(struct work *work, json_object *body)
{
	struct asked asked = {work, body, .reply = NULL};
	struct challenge challenge = {0};

	keeping_take_request(work, &work->notes, "challenge", body);
	if (!challenge_read(&work->validation, body, &challenge) || !set_limits(&asked, &challenge.exam))
		return NULL;
	challenge.exam.program.code = json_bytes(json_object_object_get(body, "code"));
	asked.submitted.exam = challenge.exam;
	return judge_submitted(work, &asked.submitted);
}
