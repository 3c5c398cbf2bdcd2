/* POST executions/ID/replay. It stands above the protocols, since it repeats the requests of them all. */
#include "fcgi/routes/replay.h"

#include "fcgi/http/admit.h"
#include "fcgi/operations/execute.h"
#include "fcgi/operations/judge.h"
#include "fcgi/operations/reward.h"
#include "fcgi/routes/account/record.h"
#include "fcgi/routes/fusion/routes.h"
#include "fcgi/routes/judge0/perform.h"

/* The item has a record of its own, and keeps to itself what refuses it. */
static json_object *reward_alone(struct work *work, json_object *item)
{
	json_object *items = json_object_new_array();
	auto_json json_object *step = json_pair("items", items), *reply = NULL;

	json_object_array_add(items, json_object_get(item));
	if (!(reply = reward_perform(work, step)))
		return NULL;

	json_object *result = json_object_array_get_idx(json_object_object_get(reply, "results"), 0);

	if (json_object_object_get(result, "id"))
		return json_object_get(result);

	bool is_refused = text_is(json_bytes(json_object_object_get(result, "verdict")), REWARD_REFUSED);

	work_deny(work, is_refused ? DENIAL_CONFLICT : DENIAL_UNAVAILABLE,
		  text_string(&work->validation.arena, json_bytes(json_object_object_get(result, "code"))), "%s",
		  json_bytes(json_object_object_get(result, "message")).data);
	return NULL;
}

static operation *find_operation(json_object *name)
{
	static const struct {
		const char *name;
		operation *perform;
	} operations[] = {
		{"execute", execute_perform},   {"judge", judge_perform},
		{"reward", reward_alone},       {"challenge", judge_challenge_copy},
		{"run_code", run_code_perform}, {"run_jupyter", run_jupyter_perform},
		{"submit", submit_perform},     {"judge0/submissions", judge0_perform},
	};

	for (size_t i = 0; name && i < COUNT(operations); i++)
		if (text_is(json_bytes(name), operations[i].name))
			return operations[i].perform;
	return NULL;
}

static const char *text_of(struct work *work, json_object *record, const char *name)
{
	json_object *value = json_object_object_get(record, name);

	return value ? text_string(&work->validation.arena, json_bytes(value)) : NULL;
}

static void refuse(struct work *work, json_object *record)
{
	json_object *omitted = json_object_object_get(record, "omitted");

	if (!json_object_object_get(record, "request"))
		work_deny(work, DENIAL_CONFLICT, "not_kept", "This run's request is not kept (%s); see `keep`",
			  text_of(work, record, "not_kept") ?: "it has not ended");
	else if (json_length(omitted))
		work_deny(work, DENIAL_CONFLICT, "not_replayable",
			  "A part of this run's request was too large to keep: %s", json_serialise(omitted).data ?: "");
	else
		work_deny(work, DENIAL_CONFLICT, "not_replayable",
			  "This run cannot be repeated alone: it depended on a session's state, or nothing ran for it");
}

static void route_replay(struct request *request)
{
	struct work *work = &request->work;
	char id[EXECUTION_ID_SIZE];

	record_id_of(request, id);

	auto_json json_object *record = record_load(work, id, true);
	operation *perform = find_operation(json_object_object_get(record, "operation"));

	if (!perform) {
		refuse(work, record);
		return;
	}
	/* Its labels stay behind, or it would count a second time in the statistics of a training step. */
	work->route = "replay";
	work->notes.keep = KEEP_ALL;
	work->notes.subject.replay_of = text_of(work, record, "id");
	work->notes.subject.problem = text_of(work, record, "problem");
	if (!notes_admit(request))
		return;

	auto_json json_object *reply = perform(work, json_object_object_get(record, "request"));
	const char *made = perform == reward_alone && reply ? text_of(work, reply, "id") : work->id;

	if (reply)
		reply_unless_refused(request, 200, record_load(work, made, true));
}

const struct route replay_routes[] = {
	{"POST", "executions/*/replay", SCOPE_FULL, ROUTE_BODY | ROUTE_BODY_OPTIONAL | ROUTE_PATIENT, route_replay},
	{0},
};
