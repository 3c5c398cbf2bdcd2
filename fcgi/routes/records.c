/* GET executions, and GET executions/ID. */
#include "core/base/clock.h"
#include "fcgi/http/json.h"
#include "fcgi/http/reply.h"
#include "fcgi/routes/routes.h"

#include <stdlib.h>

#define DEFAULT_LIMIT 50
#define MOST_LIMIT 1000

static void add_record(const struct execution_record *record, void *list)
{
	json_object *item = json_object_new_object();

	json_put(item, "id", json_word(record->id));
	json_put(item, "route", json_word(record->route));
	json_put(item, "language", json_word(record->language));
	json_put(item, "status", json_word(record->status));
	json_put(item, "reason", json_word(record->reason));
	json_put(item, "cleanup_status", json_word(record->cleanup_status));
	json_put(item, "execution_time_ms", json_measure(record->time_us, MS_US));
	json_put(item, "cpu_time_ms", json_measure(record->cpu_us, MS_US));
	json_put(item, "queue_time_ms", json_measure(record->queue_us, MS_US));
	json_put(item, "memory_used_kb", json_measure(record->memory_kb, 1));
	json_put(item, "charge_micros", json_measure(record->charge_micros, 1));
	json_put(item, "created_at", json_time(record->created_us));
	json_object_array_add(list, item);
}

/* Returns 0 for a limit that is not valid. */
static long read_limit(const struct request *request)
{
	char text[16], *end;
	int found = request_query(request, "limit", text, sizeof text);

	if (found <= 0)
		return found ? 0 : DEFAULT_LIMIT;
	long limit = strtol(text, &end, 10);

	return *end || limit < 1 || limit > MOST_LIMIT ? 0 : limit;
}

void route_executions(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	char cursor[EXECUTION_ID_SIZE];
	int has_cursor = request_query(request, "cursor", cursor, sizeof cursor);
	long limit = read_limit(request);
	struct error err;

	if (!limit || has_cursor < 0 || (has_cursor && strncmp(cursor, "exec_", 5) != 0)) {
		reply_error(request, 400, "bad_query",
			    "limit must be from 1 to %d, and cursor the `next` of an earlier page", MOST_LIMIT);
		return;
	}
	/* One more than asked for tells whether there is another page. */
	int count = execution_list(request->store, request->caller.account.id, has_cursor ? cursor : NULL, limit + 1,
				   add_record, list, &err);

	if (count < 0) {
		reply_store_error(request, &err);
		return;
	}
	json_object *reply = json_object_new_object(), *next = NULL;

	if (count > limit) {
		json_object_array_del_idx(list, (size_t)limit, 1);
		next = json_object_object_get(json_object_array_get_idx(list, (size_t)limit - 1), "id");
	}
	json_put(reply, "executions", json_object_get(list));
	json_put(reply, "next", json_object_get(next));
	reply_json(request, 200, reply);
}

void route_execution(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	struct error err;
	int count =
		execution_get(request->store, request->caller.account.id, request->argument, add_record, list, &err);

	if (count < 0)
		reply_store_error(request, &err);
	else if (count == 0)
		reply_error(request, 404, "not_found", "No such execution");
	else
		reply_json(request, 200, json_object_get(json_object_array_get_idx(list, 0)));
}
