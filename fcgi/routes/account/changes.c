/* GET changes. */
#include "core/base/scope.h"
#include "datasets/json/values.h"
#include "fcgi/http/page.h"
#include "fcgi/http/query.h"
#include "fcgi/routes/account/report.h"
#include "fcgi/routes/account/routes.h"

#define ID_PREFIX "chg_"

static json_object *values_of(struct bytes text)
{
	return text.size ? json_tokener_parse(text.data) : NULL;
}

static void add_entry(const struct change_entry *entry, void *list)
{
	json_object *item = json_pair("id", page_id(ID_PREFIX, entry->id)), *actor = json_object_new_object();

	json_put(actor, "account", json_word(entry->actor_account));
	json_put(actor, "key", json_word(entry->actor_key));
	json_put(actor, "user", json_word(entry->actor_user));
	json_put(actor, "sudo_user", json_word(entry->actor_sudo_user));
	json_put(item, "created_at", json_time(entry->created_us));
	json_put(item, "actor", actor);
	json_put(item, "action", json_word(entry->action));
	json_put(item, "account", json_word(entry->account));
	json_put(item, "key", json_word(entry->key));
	json_put(item, "before", values_of(entry->before));
	json_put(item, "after", values_of(entry->after));
	json_put(item, "note", json_word(entry->note));
	json_object_array_add(list, item);
}

static int check_action(const char *name, struct error *err)
{
	auto_buffer struct buffer names = {0};

	for (size_t i = 0; i < ACTION_COUNT; i++) {
		if (strcmp(name, action_names[i]) == 0)
			return 0;
		buffer_printf(&names, "%s%s", i ? ", " : "", action_names[i]);
	}
	return error_set(err, 0, "`action` is one of %s", buffer_bytes(&names).data);
}

struct filter {
	const char *name, **value;
	char text[ACCOUNT_NAME_SIZE];
};

static int read_filters(struct request *request, struct filter *filters, const struct change_query *query,
			struct error *err)
{
	char day[DAY_TEXT_SIZE];

	for (struct filter *filter = filters; filter->name; filter++) {
		int found = query_read(request, filter->name, filter->text, sizeof filter->text);

		if (found < 0)
			return error_set(err, 0, "`%s` is malformed or too long", filter->name);
		*filter->value = found ? filter->text : NULL;
	}
	if ((query->from && report_read_day(query->from, "from", day, err) < 0) ||
	    (query->to && report_read_day(query->to, "to", day, err) < 0))
		return -1;
	return query->action ? check_action(query->action, err) : 0;
}

void route_changes(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	struct change_query query = {0};
	struct filter filters[] = {
		{"account", &query.account, ""}, {"action", &query.action, ""}, {"actor", &query.actor, ""},
		{"from", &query.from, ""},       {"to", &query.to, ""},         {0},
	};
	struct page page;
	struct error err;

	if (!page_read_numbered(request, ID_PREFIX, &page, &query.before_id))
		return;
	query.limit = page.limit + 1;
	if (read_filters(request, filters, &query, &err) < 0)
		reply_error(request, 400, "bad_query", "%s", err.text);
	else if (work_stored(&request->work, changes_list(request->work.store, &query, add_entry, list, &err), &err))
		page_reply(request, &page, "changes", list);
}
