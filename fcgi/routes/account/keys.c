/* GET account, GET and POST keys, and DELETE keys/ID. A key's id is its prefix. */
#include "fcgi/routes/account/actor.h"
#include "fcgi/routes/account/routes.h"

#define MOST_IN_FORCE 100
#define MOST_LISTED 1000

void route_account(struct request *request)
{
	const struct caller *caller = &request->work.caller;
	struct key key;
	struct error err;
	int found = key_find(request->work.store, caller->account.id, caller->key_id, NULL, &key, &err);

	if (!work_stored(&request->work, found, &err))
		return;
	json_object *reply = json_object_new_object();

	json_put(reply, "name", json_word(caller->account.name));
	json_put(reply, "scope", json_word(scope_name(caller->scope)));
	json_put(reply, "key", json_word(found ? key.prefix : NULL));
	reply_json(request, 200, reply);
}

static json_object *describe(const struct key *key)
{
	json_object *item = json_object_new_object();

	json_put(item, "id", json_word(key->prefix));
	json_put(item, "name", json_word(*key->name ? key->name : NULL));
	json_put(item, "scope", json_word(scope_name(key->scope)));
	json_put(item, "created_at", json_time(key->created_us));
	json_put(item, "revoked_at", json_time(key->revoked_us));
	return item;
}

static void add_key(const struct key *key, void *list)
{
	json_object_array_add(list, describe(key));
}

void route_keys(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	struct work *work = &request->work;
	struct error err;
	int count = key_list_newest(work->store, work->caller.account.id, MOST_LISTED + 1, add_key, list, &err);

	if (!work_stored(work, count, &err))
		return;
	json_object *reply = json_pair("keys", json_object_get(list));
	bool truncated = json_length(list) > MOST_LISTED;

	if (truncated)
		json_object_array_del_idx(list, MOST_LISTED, 1);
	json_put(reply, "truncated", json_object_new_boolean(truncated));
	reply_json(request, 200, reply);
}

static void field_key_name(struct validation *validation, json_object *value, void *target)
{
	struct bytes name = bytes_of("");

	field_string(validation, value, &name);
	if (name.size >= KEY_NAME_SIZE)
		validation_report(validation, "string_too_long", value, NULL, "String should have at most %d bytes",
				  KEY_NAME_SIZE - 1);
	else if (strlen(name.data) != name.size)
		validation_report(validation, "value_error", value, NULL, "String should have no NUL");
	else
		memcpy(target, name.data, name.size + 1);
}

static void field_scope(struct validation *validation, json_object *value, void *target)
{
	enum scope *scope = target;

	*scope = scope_parse(json_object_get_string(value));
	if (*scope == SCOPE_NONE || !bytes_equal(json_bytes(value), bytes_of(scope_name(*scope))))
		validation_report(validation, "enum", value, NULL,
				  "Input should be 'run', 'full', 'operator' or 'admin'");
}

/* Otherwise a tenant could make itself an operator or an admin, or lock one out. */
static bool may_manage(struct request *request, const struct key *key)
{
	if (key->scope > request->work.caller.scope)
		reply_error(request, 403, "insufficient_scope", "This needs a key of scope '%s'",
			    scope_name(key->scope));
	return !request->status;
}

void route_create_key(struct request *request)
{
	static const struct field fields[] = {
		{"name", field_key_name, offsetof(struct key, name), false},
		{"scope", field_scope, offsetof(struct key, scope), false},
		{0},
	};
	const struct caller *caller = &request->work.caller;
	const struct actor actor = actor_of(request);
	int64_t most = caller->scope == SCOPE_ADMIN ? MOST_LISTED : MOST_IN_FORCE;
	struct key key = {.scope = SCOPE_FULL};
	char text[KEY_TEXT_SIZE];
	struct error err;

	if (!request_read(request, fields, &key) || !may_manage(request, &key) ||
	    !actor_changed(request, key_issue(request->work.store, &actor, caller->account.id, most, &key, text, &err),
			   &err))
		return;
	json_object *reply = describe(&key);

	json_put(reply, "key", json_word(text));
	reply_json(request, 201, reply);
}

static bool load_key(struct request *request, struct key *key)
{
	struct error err;
	int found = key_find(request->work.store, request->work.caller.account.id, 0, request->argument, key, &err);

	return work_found(&request->work, found, &err, "key");
}

void route_revoke_key(struct request *request)
{
	struct actor actor;
	struct key key;
	struct error err;

	if (actor_read(request, &actor) && load_key(request, &key) && may_manage(request, &key) &&
	    actor_changed(request, key_revoke(request->work.store, &actor, key.prefix, &err), &err) &&
	    load_key(request, &key))
		reply_json(request, 200, describe(&key));
}
