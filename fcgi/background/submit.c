/* Accepting submissions. */
#include "fcgi/background/bell.h"
#include "fcgi/background/submission.h"
#include "fcgi/execution/execution.h"
#include "fcgi/execution/notes.h"

/* The text that is stored, json-c's own, and the database's. */
#define STORING_COPIES 3

int64_t submission_rehearse(struct work *work, operation *perform, json_object *body)
{
	work->rehearsal = REHEARSAL_UNDER_WAY;
	json_object_put(perform(work, body));
	if (work->rehearsal == REHEARSAL_PASSED)
		work->denial = DENIAL_NONE;
	work->rehearsal = REHEARSAL_NONE;
	return !work->denial && !work->validation.problems;
}

static bool prepare(struct work *work, const struct submission_kind *kind, const struct order *order,
		    struct new_submission *new)
{
	notes_attach(work, order->body);

	/* Before the check, since reading a body may change it. */
	struct bytes text = json_serialise(order->body);
	struct buffer copy = {.failed = !text.data};

	notes_detach(order->body);
	if (!work_hold(work, work->held.bytes + STORING_COPIES * text.size))
		return false;
	buffer_append(&copy, text.data, text.size);
	new->request = arena_keep(&work->validation.arena, &copy);
	if (work->validation.arena.failed)
		return work_out_of_memory(work);
	new->callback = order->callback;
	new->executions =
		kind->check ? kind->check(work, order->body) : submission_rehearse(work, kind->perform, order->body);
	return new->executions > 0;
}

bool submission_submit(struct work *work, const struct submission_kind *kind, struct order *orders, size_t count,
		       const struct idempotency *idempotency)
{
	const struct config *config = work->config;
	struct new_submission *each = arena_array(&work->validation.arena, count, sizeof *each);
	struct error err = {0};

	if (!each)
		return work_out_of_memory(work);
	for (size_t i = 0; i < count; i++) {
		if (!prepare(work, kind, &orders[i], &each[i]))
			return false;
		/* The first keeps the request's id, so that the log leads from one to the other. */
		if (i == 0)
			memcpy(each[i].id, work->id, EXECUTION_ID_SIZE);
		else
			execution_new_id(each[i].id);
		memcpy(orders[i].id, each[i].id, EXECUTION_ID_SIZE);
	}

	struct new_submissions new = {.caller = &work->caller,
				      .kind = kind->name,
				      .prices = execution_prices(config),
				      .idempotency = idempotency,
				      .most = config->account_backlog,
				      .most_bytes = config->account_backlog_mb * MIB,
				      .each = each,
				      .count = count};
	int admission = submissions_create(work->store, &new, &err);

	/* The key was taken, which is no fault of the database and so not for the log. */
	if (admission < 0 && err.code == EEXIST)
		return work_deny(work, DENIAL_BUSY, "store_unavailable", "The request raced with its twin; try again");
	if (admission == ADMITTED)
		bell_ring(config, BELL_NEW_WORK);
	return work_admitted(work, admission, &err);
}
