/* POST execute/batch: many programs at once, each with a sandbox, a record and a reply of its own. */
#include "core/base/scope.h"
#include "fcgi/execution/notes.h"
#include "fcgi/operations/execute.h"
#include "fcgi/routes/native/routes.h"

#include <stdio.h>

/* The reply is held in memory, so its output is bounded: this many times max_output_mb in equal shares, and as much
 * again for the items that need more than theirs. */
#define OUTPUT_ALLOWANCES 2

struct batch {
	struct execution execution;
	json_object *bodies, *replies;
	size_t count;
	struct job *jobs;
	struct notes *notes;
	int64_t share_bytes, spare_bytes, over_bytes, completed;
};

static void read_item(struct batch *batch, size_t index)
{
	json_object *body = json_object_array_get_idx(batch->bodies, index);
	struct work *work = batch->execution.work;
	char path[40];

	snprintf(path, sizeof path, "executions[%zu].", index);
	batch->notes[index] = work->notes;
	notes_read(work, &batch->notes[index], body, path);
	keeping_take_request(work, &batch->notes[index], "execute", body);
	batch->jobs[index] = work->allowance.job;
	execute_read(&work->validation, body, &batch->jobs[index]);
}

static void field_executions(struct validation *validation, json_object *value, void *target)
{
	int64_t most = min64(validation->config->max_batch_size, validation->account->max_batch_size ?: INT64_MAX);
	struct batch *batch = target;

	field_array(validation, value, &batch->bodies);
	if (!batch->bodies)
		return;
	batch->count = json_object_array_length(batch->bodies);
	if (!batch->count) {
		validation_report(validation, "too_short", value, NULL, "List should have at least 1 item");
	} else if (batch->count > (size_t)most) {
		validation_report(validation, "too_long", NULL, NULL, "List should have at most %lld items, not %zu",
				  (long long)most, batch->count);
	} else if ((batch->jobs = arena_array(&validation->arena, batch->count, sizeof *batch->jobs)) &&
		   (batch->notes = arena_array(&validation->arena, batch->count, sizeof *batch->notes))) {
		for (size_t i = 0; i < batch->count; i++) {
			validation_enter_index(validation, i);
			read_item(batch, i);
			validation_leave(validation);
		}
	}
}

/* Returns whether it had to cut. */
static bool fit_output(struct batch *batch, struct buffer *output)
{
	int64_t over_bytes = max64(0, (int64_t)output->size - batch->share_bytes);

	if (over_bytes <= batch->spare_bytes && (!over_bytes || budget_try(&batch->execution.work->held_by_reply,
									   (size_t)(batch->over_bytes + over_bytes)))) {
		batch->spare_bytes -= over_bytes;
		batch->over_bytes += over_bytes;
		return false;
	}
	output->size = (size_t)batch->share_bytes;
	return true;
}

static bool on_finished(void *context, size_t index, struct result *result)
{
	struct batch *batch = context;
	struct step *last = result_last_step(result) == &result->run ? &result->run : &result->compile;
	bool cut_out = fit_output(batch, &last->out), cut_err = fit_output(batch, &last->err);
	json_object *reply =
		execute_reply(batch->execution.work, batch->execution.items[index].id,
			      json_object_array_get_idx(batch->bodies, index), &batch->jobs[index], result);

	json_put(reply, "truncated", json_object_new_boolean(cut_out || cut_err));
	json_object_array_put_idx(batch->replies, index, reply);
	batch->completed += !result->faulted && result_reason(result) == REASON_NONE;
	/* Items that share this one's compile have been given their copy of it by now. */
	result_free(result);
	return true;
}

void route_execute_batch(struct request *request)
{
	static const struct field fields[] = {{"executions", field_executions, 0, true}, {0}};
	auto_json json_object *replies = json_object_new_array();
	struct work *work = &request->work;
	struct batch batch = {.execution.work = work, .replies = replies};

	if (!request_read(request, fields, &batch))
		return;
	struct result *results = arena_array(&work->validation.arena, batch.count, sizeof *results);

	if (!batch.notes || !results || !replies) {
		work_out_of_memory(work);
		return;
	}
	if (!execution_begin_batch(&batch.execution, work, batch.jobs, batch.notes, batch.count))
		return;
	batch.spare_bytes = OUTPUT_ALLOWANCES * work->config->max_output_mb * MIB;
	batch.share_bytes = batch.spare_bytes / (2 * (int64_t)batch.count);
	execution_run(&batch.execution, batch.jobs, results, batch.count, on_finished, &batch);
	claim_close(&batch.execution.claim);
	json_object *reply = json_object_new_object();

	json_put(reply, "results", json_object_get(batch.replies));
	json_put(reply, "total", json_object_new_int64((int64_t)batch.count));
	json_put(reply, "completed", json_object_new_int64(batch.completed));
	json_put(reply, "failed", json_object_new_int64((int64_t)batch.count - batch.completed));
	snprintf(work->outcome, sizeof work->outcome, "total=%zu completed=%lld", batch.count,
		 (long long)batch.completed);
	reply_json(request, 200, reply);
}
