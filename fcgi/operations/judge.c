/* `judge`: one program, many cases. */
#include "fcgi/operations/judge.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "datasets/judge/completion.h"
#include "datasets/judge/exam_fields.h"
#include "datasets/judge/report.h"
#include "datasets/judge/repository/task.h"
#include "datasets/judge/sequence.h"
#include "fcgi/execution/environment.h"
#include "fcgi/execution/execution.h"
#include "fcgi/execution/judgement.h"
#include "fcgi/operations/judge_session.h"

#define SUBMITTED(name, reader, member)                                                                                \
	{                                                                                                              \
		name, reader, offsetof(struct submitted, member), false                                                \
	}

void judge_read_answer(struct work *work, json_object *body, struct submitted *submitted)
{
	static const struct field optional_code[] = {SUBMITTED("code", field_code, exam.program.code), {0}};
	static const struct field completion_field[] = {SUBMITTED("completion", field_code, completion), {0}};
	static const struct field patch_fields[] = {
		SUBMITTED("patch", field_code, exam.program.code),
		SUBMITTED("session", field_string, session),
		{0},
	};
	static const struct field code_field[] = {{"code", field_code, 0, true}, {0}};
	struct bytes *code = &submitted->exam.program.code;

	fields_read(&work->validation, body, optional_code, submitted);
	/* Released clients may send a `completion` of their own beside the code, and the code is what they mean.
	 * Left unread, it is named in the warnings. */
	if (!code->data)
		fields_read(&work->validation, body, completion_field, submitted);
	if (!code->data && !submitted->completion.data) {
		fields_read(&work->validation, body, patch_fields, submitted);
		if (code->data && submitted->session.data)
			validation_report(&work->validation, "value_error", NULL, NULL,
					  "Send either `patch` or `session`");
		*code = submitted->session.data ? TEXT("") : *code;
		submitted->is_patch = code->data;
	}
	if (!code->data && !submitted->completion.data && !work->validation.problems)
		fields_read(&work->validation, body, code_field, code);
}

bool judge_take_patch(struct work *work, const struct submitted *submitted, struct exam *exam)
{
	if (submitted->is_patch && !exam->task && !work->validation.problems)
		validation_report_member(&work->validation, submitted->session.data ? "session" : "patch",
					 "value_error", NULL,
					 "This needs a repository task: `tests`, or a stored problem that has them");
	return !work->validation.problems &&
	       (!submitted->session.data || judge_take_session(work, submitted->session, exam));
}

static bool read_body(struct work *work, json_object *body, struct submitted *submitted)
{
	static const struct field fields[] = {
		SUBMITTED("language", field_language, exam.program.language),
		SUBMITTED("timeout", field_timeout, exam.program.run_us),
		SUBMITTED("memory_limit_MB", field_memory, exam.program.memory_bytes),
		SUBMITTED("stop_on_failure", field_boolean, exam.stop_on_failure),
		SUBMITTED("preamble", field_boolean, exam.preamble),
		{0},
	};
	struct validation *validation = &work->validation;
	struct job *program = &submitted->exam.program, defaults = work->allowance.job;

	*program = defaults;
	program->language = NULL;
	if (task_is_given(body))
		program->run_us = min64(TASK_SECONDS * SECOND_US, work->allowance.most_us);
	program->code = (struct bytes){0};
	judge_read_answer(work, body, submitted);
	fields_read(&work->validation, body, fields, submitted);
	if (!submitted->completion.data && !program->language)
		program->language = defaults.language;
	program->compile_us = max64(program->run_us, program->compile_us);
	exam_read(validation, body, "cases", &submitted->exam);
	/* Otherwise math.gcd would pass the tests of a problem that asks for `gcd`. */
	if (submitted->exam.preamble && !submitted->exam.function.size && !validation->problems)
		validation_report(validation, "value_error", NULL, NULL,
				  "`preamble` needs `function`, the name under test");
	return judge_take_patch(work, submitted, &submitted->exam);
}

static json_object *case_reply(const struct judge_case *test, const struct case_outcome *outcome)
{
	const struct result *result = &outcome->result;
	const struct step *run = &result->run;
	bool ran = !result->faulted && run->end != STEP_NOT_RUN,
	     shown = ran && !test->hidden && test->kind != CASE_NAMED;
	json_object *reply = json_object_new_object();

	report_put_id(reply, test);
	json_put(reply, "verdict", json_word(verdict_name(outcome->verdict)));
	json_put(reply, "score", report_score(outcome_score(outcome)));
	json_put(reply, "execution_time_ms", ran ? json_measure(run->time_us, MS_US) : NULL);
	json_put(reply, "memory_used_kb", ran ? json_measure(run->memory_bytes, 1024) : NULL);
	json_put(reply, "stdout", shown ? json_text(buffer_bytes(&run->out)) : NULL);
	json_put(reply, "stderr", shown ? json_text(buffer_bytes(&run->err)) : NULL);
	if (test->kind == CASE_ASSERTION)
		json_put(reply, "guard", ran ? json_word(guard_name(outcome->guard)) : NULL);
	if (outcome->returned.size)
		json_put(reply, outcome->answered_in_file ? "output_file" : "returned",
			 json_text(buffer_bytes(&outcome->returned)));
	report_put_difference(reply, outcome);
	if (result->faulted)
		json_put(reply, "message", json_text(bytes_of(result->fault.text)));
	else if (outcome->message.size)
		json_put(reply, "message", json_text(buffer_bytes(&outcome->message)));
	if (shown && outcome->truncated)
		json_put(reply, "truncated", json_object_new_boolean(true));
	return reply;
}

static json_object *compile_output(const struct case_outcome *outcomes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct step *compile = &outcomes[i].result.compile;
		auto_buffer struct buffer text = {0};

		if (outcomes[i].result.faulted || compile->end == STEP_NOT_RUN)
			continue;
		report_append_compile(compile, &text);
		return json_text(buffer_bytes(&text));
	}
	return NULL;
}

/* All of a repository's tests have the same run. */
static void put_run(json_object *reply, const struct judge_case *first, const struct case_outcome *outcome)
{
	const struct step *run = &outcome->result.run;
	bool shown = !outcome->result.faulted && run->end != STEP_NOT_RUN && !first->hidden;

	json_put(reply, "stdout", shown ? json_text(buffer_bytes(&run->out)) : NULL);
	json_put(reply, "stderr", shown ? json_text(buffer_bytes(&run->err)) : NULL);
	if (outcome->truncated)
		json_put(reply, "truncated", json_object_new_boolean(true));
}

json_object *judge_reply(const struct work *work, const struct submitted *submitted,
			 const struct case_outcome *outcomes, const struct error *unrecorded)
{
	const struct exam *exam = &submitted->exam;
	struct judge_summary summary = judge_summarise(outcomes, exam->case_count);
	json_object *reply = json_object_new_object(), *cases = json_object_new_array();

	json_put(reply, "id", json_word(work->id));
	json_put(reply, "verdict", json_word(verdict_name(unrecorded ? VERDICT_SANDBOX_ERROR : summary.verdict)));
	json_put(reply, "passed", json_object_new_int64((int64_t)summary.passed));
	json_put(reply, "total", json_object_new_int64((int64_t)exam->case_count));
	report_put_scores(reply, exam, unrecorded ? NULL : outcomes);
	json_put(reply, "compile_output", compile_output(outcomes, exam->case_count));
	report_put_files(reply, exam, outcomes);
	if (exam->task)
		put_run(reply, exam->cases, outcomes);
	for (size_t i = 0; i < exam->case_count; i++)
		json_object_array_add(cases, case_reply(&exam->cases[i], &outcomes[i]));
	json_put(reply, "cases", cases);
	if (submitted->completion.data) {
		json_put(reply, "extracted_code", json_text(submitted->extracted));
		json_put(reply, "language", json_word(exam->program.language ? exam->program.language->id : NULL));
	}
	if (unrecorded)
		json_put(reply, "message", json_text(bytes_of(unrecorded->text)));
	return reply;
}

static json_object *judge_and_reply(struct work *work, const struct submitted *submitted, struct case_outcome *outcomes)
{
	const struct exam *exam = &submitted->exam;
	bool no_code = submitted->completion.data && !text_trim(submitted->extracted).size;
	struct execution execution;
	struct runner runner = execution_runner(&execution);
	struct error err;

	if (!work_use_environment(work, exam->program.environment, exam->program.language) ||
	    !execution_require(work, exam->checker.job.language) ||
	    !execution_require(work, exam->interactor.job.language) ||
	    !execution_begin(&execution, work, exam->program.language))
		return NULL;
	for (size_t i = 0; no_code && i < exam->case_count; i++)
		outcomes[i].verdict = VERDICT_NO_CODE;
	if (!no_code)
		sequence_run(&runner, exam, outcomes);

	struct judge_summary summary = judge_summarise(outcomes, exam->case_count);
	bool faulted = summary.verdict == VERDICT_SANDBOX_ERROR;
	enum reason reason = summary.deciding && !faulted ? judgement_reason(summary.deciding) : REASON_NONE;

	execution.record.judgement = judgement_of(exam, outcomes);
	execution.evidence = evidence_of_exam(exam, outcomes);
	execution.evidence.completion = submitted->completion;
	execution.evidence.extracted = submitted->extracted;

	bool recorded = execution_end(&execution, faulted, reason, &err) == 0;
	json_object *reply = judge_reply(work, submitted, outcomes, recorded ? NULL : &err);

	judge_outcomes_free(outcomes, exam->case_count);
	return reply;
}

json_object *judge_submitted(struct work *work, struct submitted *submitted)
{
	struct arena *arena = &work->validation.arena;
	struct exam *exam = &submitted->exam;

	if (submitted->completion.data)
		submitted->extracted = completion_read(arena, &work->config->languages, submitted->completion, exam);
	if (submitted->hook && !submitted->hook->call(submitted->hook->context, exam, submitted->extracted))
		return NULL;

	struct case_outcome *outcomes = arena_array(arena, exam->case_count, sizeof *outcomes);

	/* A reply holds no more output than one run may produce, however many cases there are. */
	exam->keep_output_bytes = (size_t)max64(work->config->max_output_mb * MIB / (int64_t)exam->case_count, 1024);
	exam->witness_bytes = keeping_witness_bytes(work, exam->case_count);
	if (!arena->failed)
		return judge_and_reply(work, submitted, outcomes);
	work_out_of_memory(work);
	return NULL;
}

json_object *judge_given_cases(struct work *work, json_object *body, const struct judge_hook *hook)
{
	struct submitted submitted = {.hook = hook};

	return read_body(work, body, &submitted) ? judge_submitted(work, &submitted) : NULL;
}
