/* Reading, awaiting, cancelling and deleting submissions. */
#include "fcgi/background/submission.h"

#include "core/base/clock.h"
#include "fcgi/background/bell.h"
#include "fcgi/episodes/challenge.h"
#include "fcgi/execution/intake.h"

#define LOOK_EVERY_US (SECOND_US / 2)
#define WAITER_GROUPS 256

/* A waiting request holds one of the worker's threads and no claim, so the scheduler's bounds do not reach it. */
static atomic_long all_waiters, waiters_by_account[WAITER_GROUPS];

static int await(struct work *work, const char *id, int64_t deadline_us, bool insists, struct submission *submission,
		 struct error *err)
{
	int64_t account = work->caller.account.id, most = work->config->max_waiting;
	atomic_long *own_waiters = &waiters_by_account[account % WAITER_GROUPS];
	long all = all_waiters++, own = (*own_waiters)++;
	bool may_wait = own <= most / 4 && (all <= most / 2 || own == 0);
	int found;

	intake_awaiting += insists;
	for (;;) {
		struct listener listener = bell_listen(work->config, id);

		found = submissions_state(work->store, account, id, &submission->state, err);
		if (found <= 0 || submission_is_finished(submission) || !may_wait || clock_now_us() >= deadline_us ||
		    work_is_abandoned(work) || work_service_is_stopping || (intake_order == INTAKE_QUIET && !insists))
			break;
		bell_wait(listener, min64(deadline_us, clock_now_us() + LOOK_EVERY_US));
		if (work->waiting)
			work->waiting(work->context);
	}
	intake_awaiting -= insists;
	all_waiters--;
	(*own_waiters)--;
	return found;
}

static int read_request(const struct work *work, const void *id, struct buffer *text, struct error *err)
{
	return submissions_request(work->store, id, text, err);
}

static int read_reply(const struct work *work, const void *id, struct buffer *text, struct error *err)
{
	return submissions_reply(work->store, id, text, err);
}

static int load_parts(struct work *work, unsigned parts, struct submission *submission, struct error *err)
{
	const struct submission_state *state = &submission->state;

	if ((parts & SUBMISSION_REQUEST) && stored_load(work, read_request, state->id, &submission->request, err) < 0)
		return -1;
	/* This finds none if the submission has expired a moment ago. */
	if ((parts & SUBMISSION_REPLY) && state->status == SUBMISSION_COMPLETED)
		return stored_load(work, read_reply, state->id, &submission->reply, err);
	return 1;
}

static void explain_loss(struct submission_state *state)
{
	state->denial = DENIAL_UNAVAILABLE;
	strcpy(state->code, "sandbox_error");
	strcpy(state->detail, "The service stopped during each attempt at this work, and has given it up");
}

int submission_find(struct work *work, const char *id, int64_t wait_us, unsigned parts, struct submission *submission)
{
	struct error err = {0};
	int found = await(work, id, clock_now_us() + wait_us, parts & SUBMISSION_INSIST, submission, &err);

	if (found > 0 && submission->state.status == SUBMISSION_FAILED && !submission->state.denial)
		explain_loss(&submission->state);
	if (found > 0)
		found = load_parts(work, parts, submission, &err);
	if (found < 0 && err.code == EBUSY)
		work_deny(work, DENIAL_BUSY, "queue_full", "Too many large requests are in progress; try again");
	else
		work_stored(work, found, &err);
	return found;
}

void submission_free(struct submission *submission)
{
	json_release(&submission->request);
	json_release(&submission->reply);
}

json_object *submission_result(const struct submission *submission)
{
	const struct submission_state *state = &submission->state;
	json_object *result = json_object_get(submission->reply) ?: json_object_new_object();

	json_put(result, "id", json_word(state->id));
	if (submission->reply)
		return result;
	json_put(result, "status", json_word(submission_status_name(state->status)));
	if (state->status == SUBMISSION_FAILED) {
		json_put(result, "code", json_word(state->code));
		json_put(result, "detail", json_word(state->detail));
	}
	return result;
}

bool submission_cancel(struct work *work, const char *id)
{
	struct error err;
	int changed = submissions_cancel(work->store, work->caller.account.id, id, &err);

	if (changed > 0)
		bell_ring(work->config, id);
	return work_stored(work, changed, &err);
}

bool submission_delete(struct work *work, const char *id)
{
	struct error err;

	return work_stored(work, submissions_delete(work->store, work->caller.account.id, id, &err), &err);
}
