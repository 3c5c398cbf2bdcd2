/* One try at delivering a callback. A receiver may take its time, so the threads are shared out by receiver and then
 * by account, apart from those that run code. */
#include "core/base/clock.h"
#include "core/base/log.h"
#include "datasets/json/write.h"
#include "fcgi/background/duty.h"
#include "fcgi/episodes/view.h"
#include "fcgi/outbound/post.h"
#include "fcgi/outbound/signature.h"

#include <sodium.h>
#include <stdio.h>

#define MOST_FOR_RECEIVER 16
#define MOST_FOR_ACCOUNT 64
#define MOST_OF_ALL 512
/* Among this many of an account's receivers, at least one is not yet at its bound while the account is not. */
#define RECEIVERS_LISTED (2 * MOST_FOR_ACCOUNT / MOST_FOR_RECEIVER)
#define LONGEST_PAUSE_US (3600 * SECOND_US)
#define HTTP_GONE 410

struct delivery {
	struct station station;
	struct work work;
	struct callback_try try;
	const struct submission_kind *kind; /* NULL for an episode */
};

static int list_due(struct store *store, struct buffer *dues, struct error *err)
{
	return callback_list_due(store, RECEIVERS_LISTED, dues, err);
}

static struct share share(__attribute__((unused)) const struct config *config, const void *context)
{
	const struct due_receiver *due = context;

	return (struct share){due->account, MOST_FOR_ACCOUNT, due->receiver, MOST_FOR_RECEIVER, MOST_OF_ALL};
}

static int start(void *context, const void *due, const struct station *station, struct error *err)
{
	struct delivery *delivery = context;

	delivery->station = *station;
	delivery->work = duty_work(station);
	delivery->work.caller.account.id = ((const struct due_receiver *)due)->account;
	return callback_start(station->store, due, &delivery->try, err);
}

static json_object *result_of(struct delivery *delivery)
{
	auto_submission struct submission submission = {0};
	struct work *work = &delivery->work;

	if (text_starts(bytes_of(work->id), EPISODE_ID_PREFIX))
		return episode_view(work, work->id, (struct task_window){0});
	int found = submission_find(work, work->id, 0, SUBMISSION_REQUEST | SUBMISSION_REPLY, &submission);

	if (found <= 0)
		return NULL;
	delivery->kind = duty_find_kind(&delivery->station, submission.state.kind);
	return delivery->kind && delivery->kind->callback_body ? delivery->kind->callback_body(work, &submission)
							       : submission_result(&submission);
}

/* While the receiver is awaited only the text is held, and in the replies' budget, where it keeps no work waiting. */
static bool write_body(struct delivery *delivery, struct buffer *body)
{
	struct work *work = &delivery->work;
	json_object *result = result_of(delivery);

	if (result)
		json_write(result, json_append_piece, body);
	json_object_put(result);
	budget_try(&work->held, 0);
	return body->size && !body->failed && budget_try(&work->held_by_reply, body->size);
}

static void sign(const struct delivery *delivery, const struct callback_secrets *secrets, int64_t seconds,
		 struct bytes body, struct buffer *header)
{
	const char *id = delivery->try.subject;

	buffer_append_text(header, "webhook-signature: ");
	signature_append(header, (struct bytes){(const char *)secrets->current, CALLBACK_SECRET_BYTES}, id, seconds,
			 body);
	if (secrets->previous_until_us < 0)
		return;
	buffer_append_text(header, " ");
	signature_append(header, (struct bytes){(const char *)secrets->previous, CALLBACK_SECRET_BYTES}, id, seconds,
			 body);
}

/* Returns as post_send() does, and fills in what the receiver asked for. */
static int deliver(struct delivery *delivery, int64_t *retry_after_us, struct error *err)
{
	struct work *work = &delivery->work;
	auto_buffer struct buffer body = {0}, signature = {0};
	struct callback_secrets secrets;
	char id[64], timestamp[64];

	if (!work_stored(work, callback_secrets(work->store, work->caller.account.id, &secrets, err), err) ||
	    !write_body(delivery, &body))
		return error_set(err, 0, "The server could not read the result");

	int64_t seconds = clock_unix_us() / SECOND_US;

	snprintf(id, sizeof id, "webhook-id: %s", delivery->try.subject);
	snprintf(timestamp, sizeof timestamp, "webhook-timestamp: %lld", (long long)seconds);
	sign(delivery, &secrets, seconds, buffer_bytes(&body), &signature);
	if (signature.failed)
		return error_set(err, 0, "The server is out of memory");

	struct post post = {(delivery->kind ? delivery->kind->callback_method : NULL) ?: "POST", delivery->try.url,
			    (const char *const[]){id, timestamp, signature.data, NULL}, buffer_bytes(&body), 0};
	int status = post_send(work->config, &post, err);

	*retry_after_us = post.retry_after_us;
	return status;
}

/* It doubles from one second. The scatter keeps a receiver that comes back from getting all its callbacks at once. */
static int64_t pause_after(int64_t tries, int64_t retry_after_us)
{
	int64_t pause_us = min64(max64(SECOND_US << min64(tries - 1, 20), retry_after_us), LONGEST_PAUSE_US);

	return pause_us + randombytes_uniform((uint32_t)(pause_us / 4));
}

static void settle(struct delivery *delivery, int status, const struct error *err)
{
	struct callback_state *state = &delivery->try.state;
	bool delivered =
		status / 100 == 2 || (status > 0 && delivery->kind && delivery->kind->callback_takes_any_status);
	bool hopeless = status == HTTP_GONE || (status < 0 && err->code == EACCES) ||
			state->tries >= delivery->work.config->callback_tries;

	snprintf(state->status, sizeof state->status, "%s", delivered ? "delivered" : hopeless ? "failed" : "pending");
	if (delivered)
		*state->message = '\0';
	else if (status > 0)
		snprintf(state->message, sizeof state->message, "The receiver answered %d", status);
	else
		snprintf(state->message, sizeof state->message, "%.*s", CALLBACK_MESSAGE_SIZE - 1, err->text);
	if (!delivered && hopeless)
		log_line("%s: its callback is given up: %s", delivery->try.subject, state->message);
}

static void run(void *context)
{
	struct delivery *delivery = context;
	struct work *work = &delivery->work;
	int64_t retry_after_us = 0;
	struct error err;

	memcpy(work->id, delivery->try.subject, sizeof work->id);
	work_open(work);
	int status = deliver(delivery, &retry_after_us, &err);

	work_close(work);
	settle(delivery, status, &err);
	delivery->try.next_us = clock_unix_us() + pause_after(delivery->try.state.tries, retry_after_us);
	while (callback_finish(work->store, &delivery->try, &err) < 0)
		clock_sleep_us(SECOND_US);
}

const struct duty callback_duty = {
	"callbacks", sizeof(struct due_receiver), sizeof(struct delivery), list_due, share, start, run, NULL,
};
