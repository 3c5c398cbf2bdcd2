/* POST run_jupyter. The `jupyter` language's driver hosts the kernel, and prints the cells' results. */
#include "core/base/clock.h"
#include "core/base/scope.h"
#include "datasets/fields/files.h"
#include "fcgi/execution/execution.h"
#include "fcgi/routes/fusion/routes.h"
#include "fcgi/routes/fusion/run_code.h"

#define DEFAULT_TOTAL_US (45 * SECOND_US)
/* Sandbox Fusion's allowance for starting the kernel. */
#define START_US (10 * SECOND_US)

struct run_jupyter {
	struct job job;
	json_object *cells;
	int64_t cell_us;
};

static void field_cells(struct validation *validation, json_object *value, void *target)
{
	json_object **cells = target;
	int64_t most_mb = validation->config->max_code_mb;
	size_t size = 0;

	field_array(validation, value, cells);
	for (size_t i = 0; *cells && i < json_object_array_length(*cells); i++) {
		struct bytes cell = {0};

		validation_enter_index(validation, i);
		field_string(validation, json_object_array_get_idx(*cells, i), &cell);
		validation_leave(validation);
		size += cell.size;
	}
	if ((int64_t)size > most_mb * MIB)
		validation_report(validation, "too_long", NULL, NULL, "The cells should add up to at most %lld MiB",
				  (long long)most_mb);
}

static void field_kernel(struct validation *validation, json_object *value, void *target)
{
	(void)target;
	if (!json_object_is_type(value, json_type_string) || !bytes_equal(json_bytes(value), bytes_of("python3")))
		validation_report(validation, "literal_error", value, json_pair("expected", json_word("'python3'")),
				  "Input should be 'python3'");
}

static const struct field fields[] = {
	{"cells", field_cells, offsetof(struct run_jupyter, cells), true},
	{"cell_timeout", field_timeout, offsetof(struct run_jupyter, cell_us), false},
	{"total_timeout", field_timeout, offsetof(struct run_jupyter, job.run_us), false},
	{"memory_limit_MB", field_memory, offsetof(struct run_jupyter, job.memory_bytes), false},
	{"kernel", field_kernel, 0, false},
	{"files", field_uploads, offsetof(struct run_jupyter, job), false},
	{"fetch_files", field_fetches, offsetof(struct run_jupyter, job), false},
	{0},
};

/* NULL unless the driver ended well with one result for each cell. The cells can write to its stdout too. */
static json_object *take_cells(const struct config *config, struct result *result, size_t count)
{
	const struct json_limits limits = {config->max_json_depth, config->max_json_containers, JSON_STRICT};
	auto_json json_object *cells = NULL;
	struct json_problem problem;

	if (result->faulted || result_reason(result) != REASON_NONE)
		return NULL;
	if (json_parse(buffer_bytes(&result->run.out), &limits, &cells, &problem) < 0) {
		buffer_printf(&result->run.err, "The cells' results cannot be read: %s\n", problem.reason);
		return NULL;
	}
	bool complete = json_object_is_type(cells, json_type_array) && json_object_array_length(cells) == count;

	return complete ? json_object_get(cells) : NULL;
}

static json_object *jupyter_reply(const struct work *work, json_object *body, const struct run_jupyter *call,
				  struct result *result)
{
	json_object *cells = take_cells(work->config, result, json_object_array_length(call->cells));
	json_object *reply = json_object_new_object();

	buffer_free(&result->run.out);
	json_put(reply, "status", json_word(result->faulted ? "SandboxError" : cells ? "Success" : "Failed"));
	json_put(reply, "message", json_word(result->faulted ? result->fault.text : ""));
	json_put(reply, "driver", result->faulted ? NULL : run_code_step(&result->run, false));
	json_put(reply, "cells", cells ? cells : json_object_new_array());
	json_put(reply, "executor_pod_name", run_code_executor(result));
	json_put(reply, "files", json_object_new_object());
	if (cells)
		files_put_fetched(reply, body, &call->job, result);
	json_put(reply, "id", json_word(work->id));
	return reply;
}

json_object *run_jupyter_perform(struct work *work, json_object *body)
{
	struct run_jupyter call = {.job = work->allowance.job};
	auto_json json_object *notebook = json_object_new_object();
	auto_result struct result result = {0};

	keeping_take_request(work, &work->notes, "run_jupyter", body);
	call.job.language = language_find(&work->config->languages, "jupyter");
	call.job.run_us = min64(DEFAULT_TOTAL_US, work->allowance.most_us);
	fields_read(&work->validation, body, fields, &call);
	if (!files_check_source(&work->validation, &call.job))
		return NULL;
	json_put(notebook, "cells", json_object_get(call.cells));
	json_put(notebook, "cell_timeout", json_seconds(call.cell_us));
	call.job.code.data = json_object_to_json_string_length(notebook, JSON_C_TO_STRING_PLAIN, &call.job.code.size);
	call.job.run_us += START_US;
	if (!call.job.code.data)
		work_out_of_memory(work);
	else if (execution_of_job(work, &call.job, &result))
		return jupyter_reply(work, body, &call, &result);
	return NULL;
}
