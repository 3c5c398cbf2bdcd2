/* GET executions/ID, DELETE executions/ID/output and DELETE executions/output. */
#include "fcgi/routes/account/record.h"

#include "core/base/clock.h"
#include "fcgi/background/submission.h"
#include "fcgi/episodes/challenge.h"
#include "fcgi/episodes/view.h"
#include "fcgi/http/query.h"
#include "fcgi/routes/account/record_view.h"
#include "fcgi/routes/account/routes.h"

#include <stdio.h>

/* Between batches, so that jobs get the write lock. */
#define PAUSE_US (2 * MS_US)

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

static int read_kept(const struct work *work, const void *id, struct buffer *text, struct error *err)
{
	return kept_read(work->store, work->caller.account.id, id, text, err);
}

/* Leaves *kept NULL if there is none. */
static bool load_kept(struct work *work, const char *id, json_object **kept)
{
	struct error err = {0};
	int found = id ? stored_load(work, read_kept, id, kept, &err) : 0;

	if (found < 0 && err.code == EBUSY)
		return work_deny(work, DENIAL_BUSY, "queue_full", "Too many large requests are in progress; try again");
	return work_stored(work, found, &err);
}

/* Of a twin, only the model's reply is its own. */
static void borrow_result(json_object *own, json_object *judged)
{
	json_object *cut = json_object_object_get(judged, "cut");

	if (cut)
		json_object_object_del(cut, "completion");
	json_object_object_foreach (judged, name, value)
		if (strcmp(name, "completion") != 0 && !json_object_object_get(own, name))
			json_object_object_add(own, name, json_object_get(value));
}

static bool put_output(struct work *work, const char *id, json_object *record)
{
	static const char *const names[] = {"operation", "request", "omitted", "result"};
	auto_json json_object *kept = NULL, *judged = NULL;

	if (!load_kept(work, id, &kept) ||
	    (kept && !load_kept(work, json_object_get_string(json_object_object_get(record, "same_as")), &judged)))
		return false;
	if (judged)
		borrow_result(json_object_object_get(kept, "result"), json_object_object_get(judged, "result"));
	for (size_t i = 0; i < COUNT(names); i++)
		json_put(record, names[i], json_object_get(json_object_object_get(kept, names[i])));
	return true;
}

json_object *record_load(struct work *work, const char *id, bool with_output)
{
	auto_json json_object *list = json_object_new_array();
	auto_submission struct submission submission = {0};
	struct error err;
	int submitted = submission_find(work, id, 0, 0, &submission);
	/* One that waits for another turn has the record of its last, which does not say how it stands. */
	int count = submitted > 0 && submission.state.status == SUBMISSION_QUEUED
			    ? 0
			    : execution_get(work->store, work->caller.account.id, id, record_add_view, list, &err);

	if (submitted < 0 || !work_found(work, count ?: submitted, &err, "execution"))
		return NULL;
	if (!count)
		add_unrecorded(&submission.state, list);

	json_object *record = json_object_array_get_idx(list, 0);

	return view_put_callback(work, id, record) && (!with_output || put_output(work, id, record))
		       ? json_object_get(record)
		       : NULL;
}

void record_id_of(const struct request *request, char id[EXECUTION_ID_SIZE])
{
	snprintf(id, EXECUTION_ID_SIZE, "%.*s", (int)strcspn(request->argument, "/"), request->argument);
}

void route_execution(struct request *request)
{
	bool with_output = false;

	if (query_flag(request, "output", &with_output))
		reply_unless_refused(request, 200, record_load(&request->work, request->argument, with_output));
}

void route_delete_output(struct request *request)
{
	struct work *work = &request->work;
	char id[EXECUTION_ID_SIZE];
	struct error err;

	record_id_of(request, id);
	if (work_stored(work, kept_delete(work->store, work->caller.account.id, id, &err), &err))
		reply_unless_refused(request, 200, record_load(work, id, false));
}

/* It leaves the runs that began after this request, or a busy account's would never end. */
void route_delete_all_output(struct request *request)
{
	struct work *work = &request->work;
	int64_t deleted = 0;
	struct error err;
	int count;

	while ((count = kept_delete_until(work->store, work->caller.account.id, work->id, &err)) > 0) {
		deleted += count;
		reply_keep_alive(request);
		clock_sleep_us(PAUSE_US);
	}
	if (work_stored(work, count, &err))
		reply_json(request, 200, json_pair("deleted", json_object_new_int64(deleted)));
}
