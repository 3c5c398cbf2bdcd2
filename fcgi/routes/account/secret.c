/* GET callback_secret, and POST callback_secret/rotate. */
#include "core/base/clock.h"
#include "fcgi/outbound/signature.h"
#include "fcgi/routes/account/actor.h"
#include "fcgi/routes/account/routes.h"
#include "store/callbacks.h"

#define DAY_SECONDS 86400
#define LONGEST_OVERLAP_SECONDS (30 * DAY_SECONDS)

void route_callback_secret(struct request *request)
{
	struct work *work = &request->work;
	auto_buffer struct buffer text = {0};
	struct callback_secrets secrets;
	struct error err;

	if (!work_stored(work, callback_secrets(work->store, work->caller.account.id, &secrets, &err), &err))
		return;
	signature_append_secret(&text, (struct bytes){(const char *)secrets.current, sizeof secrets.current});
	if (text.failed) {
		work_out_of_memory(work);
		return;
	}
	json_object *reply = json_pair("secret", json_text(buffer_bytes(&text)));

	json_put(reply, "created_at", json_time(secrets.created_us));
	json_put(reply, "previous_expires_at", json_time(secrets.previous_until_us));
	reply_json(request, 200, reply);
}

static void field_overlap(struct validation *validation, json_object *value, void *target)
{
	const int64_t *seconds = target;

	field_integer(validation, value, target);
	if (*seconds < 0 || *seconds > LONGEST_OVERLAP_SECONDS)
		validation_report(validation, "value_error", value, NULL, "Input should be from 0 to %d",
				  LONGEST_OVERLAP_SECONDS);
}

void route_rotate_callback_secret(struct request *request)
{
	static const struct field fields[] = {{"overlap_seconds", field_overlap, 0, false}, {0}};
	struct work *work = &request->work;
	const struct actor actor = actor_of(request);
	int64_t seconds = DAY_SECONDS;
	struct error err;

	if ((!request->body || request_read(request, fields, &seconds)) &&
	    work_stored(work,
			callback_rotate_secret(work->store, &actor, work->caller.account.id, seconds * SECOND_US, &err),
			&err))
		route_callback_secret(request);
}
