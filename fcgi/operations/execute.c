/* `execute`: one program, one flat reply. */
#include "fcgi/operations/execute.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "datasets/fields/build.h"
#include "datasets/fields/environment.h"

static const struct field fields[] = {
	{"code", field_code, offsetof(struct job, code), true},
	{"language", field_language, offsetof(struct job, language), false},
	{"timeout", field_timeout, offsetof(struct job, run_us), false},
	{"stdin", field_string, offsetof(struct job, input), false},
	{"memory_limit_MB", field_memory, offsetof(struct job, memory_bytes), false},
	{0},
};

bool execute_read_call(struct validation *validation, json_object *body, struct job *job)
{
	fields_read(validation, body, fields, job);
	/* A short timeout is about the program, and should not fail its compile. */
	job->compile_us = max64(job->compile_us, job->run_us);
	return !validation->problems;
}

bool execute_read(struct validation *validation, json_object *body, struct job *job)
{
	execute_read_call(validation, body, job);
	environment_read(validation, body, &job->environment);
	return build_read(validation, body, job);
}

static void put_output(json_object *reply, const struct step *step, bool is_compile)
{
	auto_buffer struct buffer messages = {0};

	/* Some compilers complain on stdout, which a caller would take for the program's. */
	if (is_compile) {
		buffer_append(&messages, step->out.data, step->out.size);
		buffer_append(&messages, step->err.data, step->err.size);
	}
	json_put(reply, "stdout", json_text(is_compile ? bytes_of("") : buffer_bytes(&step->out)));
	json_put(reply, "stderr", json_text(buffer_bytes(is_compile ? &messages : &step->err)));
	json_put(reply, "exit_code",
		 step->end == STEP_NOT_RUN || step->end == STEP_TIME_LIMIT ? NULL : json_object_new_int(step->code));
}

json_object *execute_reply(const struct work *work, const char *id, json_object *body, const struct job *job,
			   const struct result *result)
{
	static const struct step nothing = {.time_us = UNMEASURED, .cpu_us = UNMEASURED, .memory_bytes = UNMEASURED};
	const struct step *step = result->faulted ? &nothing : result_last_step(result);
	json_object *reply = json_object_new_object(), *language = json_object_object_get(body, "language");
	enum reason reason = result_reason(result);

	json_put(reply, "id", json_word(id));
	json_put(reply, "status", json_word(execution_status(result->faulted, reason)));
	json_put(reply, "reason", json_word(result->faulted ? NULL : reason_name(reason)));
	json_put(reply, "language", language ? json_object_get(language) : json_word(job->language->id));
	put_output(reply, step, step == &result->compile);
	json_put(reply, "execution_time_ms", json_measure(step->time_us, MS_US));
	json_put(reply, "cpu_time_ms", json_measure(step->cpu_us, MS_US));
	json_put(reply, "queue_time_ms",
		 json_measure(result->faulted ? UNMEASURED : result->compile.queue_us + result->run.queue_us, MS_US));
	json_put(reply, "memory_used_kb", json_measure(step->memory_bytes, 1024));
	json_put(reply, "timeout",
		 job->run_us % SECOND_US ? json_seconds(job->run_us) : json_measure(job->run_us, SECOND_US));
	json_put(reply, "created_at", json_time(work->arrived_unix_us));
	if (result->faulted)
		json_put(reply, "message", json_word(result->fault.text));
	return reply;
}

json_object *execute_perform(struct work *work, json_object *body)
{
	struct job job = work->allowance.job;
	auto_result struct result result = {0};

	keeping_take_request(work, &work->notes, "execute", body);
	if (!execute_read(&work->validation, body, &job) || !execution_of_job(work, &job, &result))
		return NULL;
	return execute_reply(work, work->id, body, &job, &result);
}
