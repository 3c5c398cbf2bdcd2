/* POST run_code: Sandbox Fusion's protocol. Its status words are closed sets, so detail goes in added fields. */
#include "fcgi/routes/fusion/run_code.h"

#include "datasets/fields/environment.h"
#include "datasets/fields/files.h"
#include "fcgi/execution/execution.h"
#include "fcgi/routes/fusion/routes.h"

#include <stdlib.h>

static const struct field fields[] = {
	{"compile_timeout", field_timeout, offsetof(struct job, compile_us), false},
	{"run_timeout", field_timeout, offsetof(struct job, run_us), false},
	{"memory_limit_MB", field_memory, offsetof(struct job, memory_bytes), false},
	{"code", field_code, offsetof(struct job, code), true},
	{"stdin", field_string, offsetof(struct job, input), false},
	{"language", field_language, offsetof(struct job, language), false},
	{"files", field_uploads, 0, false},
	{"fetch_files", field_fetches, 0, false},
	{0},
};

json_object *run_code_step(const struct step *step, bool is_compile)
{
	if (step->end == STEP_NOT_RUN)
		return NULL;
	json_object *object = json_object_new_object();
	bool timed_out = step->end == STEP_TIME_LIMIT;

	json_put(object, "status", json_word(timed_out ? "TimeLimitExceeded" : "Finished"));
	json_put(object, "execution_time", json_seconds(step->time_us));
	json_put(object, "return_code", timed_out ? NULL : json_object_new_int(step->code));
	json_put(object, "stdout", json_text(buffer_bytes(&step->out)));
	json_put(object, "stderr", json_text(buffer_bytes(&step->err)));
	json_put(object, "reason", json_word(reason_name(step_reason(step, is_compile))));
	json_put(object, "cpu_time", json_seconds(step->cpu_us));
	json_put(object, "queue_time", json_seconds(step->queue_us));
	json_put(object, "memory_used_kb", json_measure(step->memory_bytes, 1024));
	if (is_compile)
		json_put(object, "cached", json_object_new_boolean(step->cached));
	return object;
}

static int64_t sum_known(int64_t a, int64_t b)
{
	return a < 0 || b < 0 ? UNMEASURED : a + b;
}

/* Both steps as one, for a language that Sandbox Fusion builds inside the run. */
static json_object *build_and_run(const struct result *result)
{
	const struct step *build = &result->compile;
	struct step both = result->run;

	if (result->run.end == STEP_NOT_RUN)
		return run_code_step(build, true);
	if (!build->cached) {
		both.time_us = sum_known(both.time_us, build->time_us);
		both.cpu_us = sum_known(both.cpu_us, build->cpu_us);
	}
	both.queue_us += build->queue_us;
	json_object *object = run_code_step(&both, false);

	json_put(object, "cached", json_object_new_boolean(build->cached));
	return object;
}

json_object *run_code_executor(const struct result *result)
{
	return json_word(*result->node ? result->node : getenv("MY_POD_NAME"));
}

json_object *run_code_reply(const struct result *result)
{
	json_object *reply = json_object_new_object();
	bool faulted = result->faulted;

	json_put(reply, "status",
		 json_word(faulted                                ? "SandboxError"
			   : result_reason(result) == REASON_NONE ? "Success"
								  : "Failed"));
	json_put(reply, "message", json_word(faulted ? result->fault.text : ""));
	json_put(reply, "compile_result",
		 faulted || result->build_in_run ? NULL : run_code_step(&result->compile, true));
	json_put(reply, "run_result",
		 faulted                ? NULL
		 : result->build_in_run ? build_and_run(result)
					: run_code_step(&result->run, false));
	json_put(reply, "executor_pod_name", run_code_executor(result));
	json_put(reply, "files", json_object_new_object());
	return reply;
}

json_object *run_code_perform(struct work *work, json_object *body)
{
	struct job job = work->allowance.job;
	auto_result struct result result = {0};

	keeping_take_request(work, &work->notes, "run_code", body);
	fields_read(&work->validation, body, fields, &job);
	environment_read(&work->validation, body, &job.environment);
	if (!files_check_source(&work->validation, &job) || !execution_of_job(work, &job, &result))
		return NULL;
	json_object *reply = run_code_reply(&result);

	files_put_fetched(reply, body, &job, &result);
	json_put(reply, "id", json_word(work->id));
	return reply;
}
