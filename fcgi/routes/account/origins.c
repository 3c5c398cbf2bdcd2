#include "fcgi/routes/account/origins.h"

#include "core/base/origin.h"
#include "store/origins.h"

#define MOST_ORIGINS 100

static void field_origins(struct validation *validation, json_object *value, void *target)
{
	struct buffer words = {0};
	json_object *list = NULL;
	struct error err;

	field_array(validation, value, &list);
	if (json_length(list) > MOST_ORIGINS) {
		validation_report(validation, "too_long", NULL, NULL, "List should have at most %d items",
				  MOST_ORIGINS);
		return;
	}
	buffer_append_text(&words, " ");
	for (size_t i = 0; i < json_length(list); i++) {
		json_object *item = json_object_array_get_idx(list, i);
		struct bytes origin = {0};

		validation_enter_index(validation, i);
		field_string(validation, item, &origin);
		if (origin.data && origin_check(origin, &err) < 0)
			validation_report(validation, "value_error", item, NULL, "Invalid origin: %s", err.text);
		else if (origin.data)
			buffer_printf(&words, "%s ", origin.data);
		validation_leave(validation);
	}
	*(struct bytes *)target = arena_keep(&validation->arena, &words);
}

bool allowed_origins_read(struct request *request, struct bytes *words)
{
	static const struct field fields[] = {{"allowed_origins", field_origins, 0, false}, {0}};

	*words = (struct bytes){0};
	return request_read(request, fields, words) &&
	       (!request->work.validation.arena.failed || work_out_of_memory(&request->work));
}

bool allowed_origins_save(struct work *work, const struct actor *actor, struct bytes words)
{
	struct error err;

	return !words.data ||
	       work_stored(work, origins_replace(work->store, actor, work->caller.account.id, words, &err), &err);
}

bool allowed_origins_put(struct work *work, json_object *reply)
{
	auto_buffer struct buffer words = {0};
	struct bytes origin;
	struct error err;

	if (!work_stored(work, origins_list(work->store, work->caller.account.id, &words, &err), &err))
		return false;
	json_object *list = json_object_new_array();

	for (struct bytes rest = buffer_bytes(&words); bytes_next_word(&rest, &origin);)
		json_object_array_add(list, json_text(origin));
	json_put(reply, "allowed_origins", list);
	return !words.failed || work_out_of_memory(work);
}
