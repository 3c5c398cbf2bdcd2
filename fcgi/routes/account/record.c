/* GET executions/ID. */
#include "fcgi/background/submission.h"
#include "fcgi/episodes/view.h"
#include "fcgi/routes/account/record_view.h"
#include "fcgi/routes/account/routes.h"

/* Background work has no record before it runs, and none at all if it never does or has several. */
static void add_unrecorded(const struct submission_state *state, json_object *list)
{
	struct execution_record record = {
		.id = state->id,
		.route = state->kind,
		.status = submission_status_name(state->status),
		.cleanup_status = state->finished_us < 0 ? "pending" : "done",
		.created_us = state->created_us,
		.time_us = UNMEASURED,
		.cpu_us = UNMEASURED,
		.queue_us = UNMEASURED,
		.memory_kb = UNMEASURED,
		.charge_micros = UNMEASURED,
	};

	record_add_view(&record, list);
}

void route_execution(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	auto_submission struct submission submission = {0};
	struct work *work = &request->work;
	struct error err;
	int submitted = submission_find(work, request->argument, 0, 0, &submission);
	/* One that waits for another turn has the record of its last, which does not say how it stands. */
	int count = submitted > 0 && submission.state.status == SUBMISSION_QUEUED
			    ? 0
			    : execution_get(work->store, work->caller.account.id, request->argument, record_add_view,
					    list, &err);

	if (submitted < 0 || !work_found(work, count ?: submitted, &err, "execution"))
		return;
	if (!count)
		add_unrecorded(&submission.state, list);

	json_object *record = json_object_array_get_idx(list, 0);

	if (view_put_callback(work, request->argument, record))
		reply_json(request, 200, json_object_get(record));
}
