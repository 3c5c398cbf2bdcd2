/* The routes under `accounts`, by which an admin key manages every account. */
#include "core/base/scope.h"
#include "fcgi/http/idempotency.h"
#include "fcgi/http/page.h"
#include "fcgi/http/query.h"
#include "fcgi/routes/account/actor.h"
#include "fcgi/routes/account/plan.h"
#include "fcgi/routes/account/routes.h"
#include "store/billing.h"

#include <stdio.h>

#define ID_PREFIX "acct_"
#define MOST_NOTE_BYTES 4000

static json_object *describe(struct work *work, const struct account *account)
{
	struct standing standing = {0};
	struct error err;

	if (!work_stored(work, billing_standing(work->store, account->id, &standing, &err), &err))
		return NULL;
	json_object *item = json_pair("id", page_id(ID_PREFIX, account->id));

	json_put(item, "name", json_word(account->name));
	json_put(item, "created_at", json_time(account->created_us));
	plan_put(item, account);
	json_put(item, "balance_micros", json_object_new_int64(standing.balance_micros));
	json_put(item, "monthly_executions", json_object_new_int64(standing.executions));
	json_put(item, "monthly_spend_micros", json_object_new_int64(standing.spent_micros));
	return item;
}

static bool find(struct work *work, struct bytes name, struct account *account)
{
	char text[ACCOUNT_NAME_SIZE];
	struct error err;

	/* Only so can a path hold the names `.` and `..`. */
	text_skip(&name, "~");
	snprintf(text, sizeof text, "%.*s", (int)name.size, name.data);
	return work_found(work, name.size < sizeof text ? account_find(work->store, text, account, &err) : 0, &err,
			  "account");
}

static bool find_before_slash(struct request *request, struct account *account)
{
	return find(&request->work, text_before(bytes_of(request->argument), "/"), account);
}

static json_object *describe_named(struct work *work, struct bytes name)
{
	struct account account = {0};

	return find(work, name, &account) ? describe(work, &account) : NULL;
}

static void keep_account(const struct account *account, void *accounts)
{
	buffer_append(accounts, account, sizeof *account);
}

static bool read_search(struct request *request, struct account_query *query, char text[ACCOUNT_NAME_SIZE])
{
	if (query_read(request, "search", text, ACCOUNT_NAME_SIZE) < 0)
		return work_deny(&request->work, DENIAL_INVALID, "bad_query",
				 "search is a part of a name or a key's id, of at most %d bytes",
				 ACCOUNT_NAME_SIZE - 1);
	query->text = text;
	query->only_disabled = false;
	query->with_disabled = true;
	return query_flag(request, "disabled", &query->only_disabled) &&
	       query_flag(request, "disabled", &query->with_disabled);
}

void route_accounts(struct request *request)
{
	auto_json json_object *list = json_object_new_array();
	auto_buffer struct buffer found = {0};
	struct work *work = &request->work;
	char text[ACCOUNT_NAME_SIZE] = "";
	struct account_query query;
	struct page page;
	struct error err;

	if (!page_read_numbered(request, ID_PREFIX, &page, &query.before_id) || !read_search(request, &query, text))
		return;
	query.limit = page.limit + 1;
	if (work_stored(work, account_search(work->store, &query, keep_account, &found, &err), &err) && found.failed)
		work_out_of_memory(work);
	for (size_t at = 0; at < found.size && !work->denial; at += sizeof(struct account))
		json_object_array_add(list, describe(work, (const struct account *)(found.data + at)));
	if (!work->denial)
		page_reply(request, &page, "accounts", list);
}

void route_named_account(struct request *request)
{
	reply_unless_refused(request, 200, describe_named(&request->work, bytes_of(request->argument)));
}

static void field_checked(struct validation *validation, json_object *value, struct bytes *text,
			  int (*check)(struct bytes, struct error *))
{
	struct error err;

	field_string(validation, value, text);
	if (text->data && check(*text, &err) < 0)
		validation_report(validation, "value_error", value, NULL, "%s", err.text);
}

static void field_account_name(struct validation *validation, json_object *value, void *target)
{
	field_checked(validation, value, target, account_check_name);
}

void route_create_account(struct request *request)
{
	static const struct field fields[] = {{"name", field_account_name, 0, true}, {0}};
	const struct actor actor = actor_of(request);
	struct account_edit edit = plan_edit();
	struct work *work = &request->work;
	char key[KEY_TEXT_SIZE];
	struct bytes name = {0};
	struct error err;

	request_read(request, fields, &name);
	if (!plan_read(&work->validation, request->body, &edit) ||
	    !actor_changed(request, account_add(work->store, &actor, name.data, &edit, key, &err), &err))
		return;
	json_object *reply = describe_named(work, name);

	if (reply)
		json_put(reply, "key", json_word(key));
	reply_unless_refused(request, 201, reply);
}

void route_patch_account(struct request *request)
{
	struct account_edit edit = plan_edit();
	struct work *work = &request->work;
	struct account account = {0};
	struct actor actor;
	struct error err;

	if (actor_read(request, &actor) && find(work, bytes_of(request->argument), &account) &&
	    plan_read(&work->validation, request->body, &edit) &&
	    actor_changed(request, account_update(work->store, &actor, account.id, &edit, &err), &err))
		route_named_account(request);
}

static void field_amount(struct validation *validation, json_object *value, void *target)
{
	int64_t micros = 0;
	char digits[24];
	struct error err;

	field_integer(validation, value, &micros);
	snprintf(digits, sizeof digits, "%lld", (long long)micros);
	if (plan_read_credit(digits, target, &err) < 0)
		validation_report(validation, "value_error", value, NULL, "%s", err.text);
}

static int check_note(struct bytes note, struct error *err)
{
	return note.size > MOST_NOTE_BYTES || strlen(note.data) != note.size
		       ? error_set(err, 0, "a note has at most %d bytes, and no NUL", MOST_NOTE_BYTES)
		       : 0;
}

static void field_note(struct validation *validation, json_object *value, void *target)
{
	struct bytes note = {0};

	field_checked(validation, value, &note, check_note);
	*(const char **)target = note.data;
}

void route_credit(struct request *request)
{
	static const struct field fields[] = {
		{"amount_micros", field_amount, offsetof(struct credit, micros), true},
		{"note", field_note, offsetof(struct credit, note), false},
		{0},
	};
	const struct actor actor = actor_of(request);
	struct work *work = &request->work;
	struct account account = {0};
	struct credit credit = {0};
	struct error err;

	if (!find_before_slash(request, &account) || !idempotency_read(request, &credit.idempotency) ||
	    !request_read(request, fields, &credit))
		return;
	int replay = billing_credit(work->store, &actor, account.id, &credit, &err);

	if (actor_changed(request, replay, &err) && idempotency_settle(request, replay, &err) != REPLAY_DIFFERENT)
		reply_unless_refused(request, 200, describe(work, &account));
}

/* Runs one of an account's own routes for another account. The key and its scope stay the admin's. */
static void serve_for(struct request *request, const struct account *account, void (*handle)(struct request *))
{
	struct work *work = &request->work;
	const struct account own = work->caller.account;

	work->caller.account = *account;
	work->allowance = allowance_of(work->config, account);
	handle(request);
	work->caller.account = own;
}

void route_for_account(struct request *request)
{
	const char *own_path = request->route->path + strlen("accounts/*/");
	struct account account = {0};

	if (!find_before_slash(request, &account))
		return;
	request->argument += strcspn(request->argument, "/") + 1 + strcspn(own_path, "*");
	for (const struct route *own = account_routes; own->method; own++)
		if (strcmp(own->path, own_path) == 0 && strcmp(own->method, request->route->method) == 0)
			serve_for(request, &account, own->handle);
}

void route_service_usage(struct request *request)
{
	/* A usage_query takes the id 0 for all accounts. */
	serve_for(request, &(struct account){0}, route_usage);
}
