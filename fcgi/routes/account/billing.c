/* GET and PATCH settings, GET usage and GET billing. */
#include "core/base/clock.h"
#include "core/base/scope.h"
#include "datasets/fields/words.h"
#include "datasets/storage/writer.h"
#include "fcgi/episodes/draft.h"
#include "fcgi/execution/execution.h"
#include "fcgi/execution/notes.h"
#include "fcgi/http/query.h"
#include "fcgi/routes/account/actor.h"
#include "fcgi/routes/account/csv.h"
#include "fcgi/routes/account/origins.h"
#include "fcgi/routes/account/report.h"
#include "fcgi/routes/account/routes.h"

static json_object *ceiling(int64_t value)
{
	return value ? json_object_new_int64(value) : NULL;
}

static json_object *plan_of(const struct request *request)
{
	const struct account *account = &request->work.caller.account;
	json_object *plan = json_object_new_object();

	json_put(plan, "max_timeout_seconds", ceiling(request->work.allowance.most_us / SECOND_US));
	json_put(plan, "max_memory_mb", ceiling(request->work.allowance.most_mb));
	json_put(plan, "max_concurrency",
		 ceiling(account->max_concurrency ? account->max_concurrency
						  : request->work.config->account_concurrency));
	json_put(plan, "max_batch_size", ceiling(account->max_batch_size));
	json_put(plan, "max_sessions", ceiling(account->max_sessions));
	json_put(plan, "max_requests_per_minute", ceiling(account->max_requests_per_minute));
	json_put(plan, "max_monthly_executions", ceiling(account->max_monthly_executions));
	json_put(plan, "max_monthly_spend_micros", ceiling(account->max_monthly_spend_micros));
	json_put(plan, "max_storage_mb", ceiling(writer_quota_bytes(request->work.config, account) / MIB));
	json_put(plan, "max_kept_mb", json_object_new_int64(request->work.config->account_kept_mb));
	json_put(plan, "keep_output_seconds", ceiling(request->work.config->keep_output_seconds));
	json_put(plan, "prepaid", json_object_new_boolean(account->prepaid));
	json_put(plan, "isolation", json_word(account->isolation));
	return plan;
}

void route_settings(struct request *request)
{
	const struct account *account = &request->work.caller.account;
	auto_json json_object *reply = json_object_new_object();
	int64_t task_us = draft_max_task_us(&request->work), kept_bytes = 0;
	struct error err;

	if (!work_stored(&request->work, kept_count_bytes(request->work.store, account->id, &kept_bytes, &err), &err))
		return;
	json_put(reply, "allow_new_episodes", json_object_new_boolean(account->settings.allow_new_episodes));
	json_put(reply, "max_task_seconds",
		 task_us % SECOND_US ? json_seconds(task_us) : json_measure(task_us, SECOND_US));
	json_put(reply, "monthly_spend_limit_micros", json_measure(account_spend_limit(account), 1));
	json_put(reply, "keep", json_word(keep_names[account->settings.keep]));
	json_put(reply, "kept_bytes", json_object_new_int64(kept_bytes));
	json_put(reply, "plan", plan_of(request));
	if (allowed_origins_put(&request->work, reply))
		reply_json(request, 200, json_object_get(reply));
}

static void field_spend_limit(struct validation *validation, json_object *value, void *target)
{
	int64_t plan = validation->account->max_monthly_spend_micros, most = plan ? plan : MOST_MICROS;
	int64_t *micros = target;

	*micros = 0;
	field_integer(validation, value, micros);
	if (*micros < 0 || *micros > most)
		validation_report(validation, *micros < 0 ? "greater_than_equal" : "less_than_equal", value, NULL,
				  "Input should be from 0 to %lld", (long long)most);
}

static void field_keep(struct validation *validation, json_object *value, void *target)
{
	*(enum keep *)target = (enum keep)words_choose(validation, value, keep_names, KEEP_COUNT);
}

void route_patch_settings(struct request *request)
{
	/* In the order of enum setting's bits. */
	static const struct field fields[] = {
		{"allow_new_episodes", field_boolean, offsetof(struct settings, allow_new_episodes), false},
		{"max_task_seconds", field_timeout, offsetof(struct settings, max_task_us), false},
		{"monthly_spend_limit_micros", field_spend_limit, offsetof(struct settings, monthly_spend_limit_micros),
		 false},
		{"keep", field_keep, offsetof(struct settings, keep), false},
		{0},
	};
	struct work *work = &request->work;
	struct account *account = &work->caller.account;
	const struct actor actor = actor_of(request);
	struct settings settings = {true, -1, -1, KEEP_NONE};
	char name[ACCOUNT_NAME_SIZE];
	struct bytes origins;
	unsigned which = 0;
	struct error err;

	request_read(request, fields, &settings);
	if (!allowed_origins_read(request, &origins) || !allowed_origins_save(work, &actor, origins))
		return;
	/* Null takes a limit away, but must not switch episodes back on. */
	for (unsigned i = 0; fields[i].name; i++)
		if (fields[i].read == field_boolean ? !!json_object_object_get(request->body, fields[i].name)
						    : json_object_object_get_ex(request->body, fields[i].name, NULL))
			which |= 1U << i;
	memcpy(name, account->name, sizeof name);
	if (work_stored(work, account_update_settings(work->store, &actor, account->id, &settings, which, &err),
			&err) &&
	    work_stored(work, account_find(work->store, name, account, &err), &err))
		route_settings(request);
}

static int read_period(struct request *request, const char *group_by, struct usage_query *query, struct error *err)
{
	char from[32] = "", to[32] = "";

	if (query_read(request, "from", from, sizeof from) < 0 || query_read(request, "to", to, sizeof to) < 0)
		return error_set(err, 0, "`from` and `to` must be days, such as 2026-06-25");
	return report_query(query, from, to, group_by, err);
}

static int read_usage_query(struct request *request, struct usage_query *query, bool *csv, struct error *err)
{
	char group_by[32] = "";
	int wanted = csv_is_wanted(request, err);

	*csv = wanted > 0;
	if (query_read(request, "group_by", group_by, sizeof group_by) < 0)
		return error_set(err, 0, "`group_by` is malformed");
	return wanted < 0 ? -1 : read_period(request, group_by, query, err);
}

void route_usage(struct request *request)
{
	struct usage_query query = {.account = request->work.caller.account.id};
	auto_json json_object *report = NULL;
	auto_buffer struct buffer text = {0};
	struct error err;
	bool csv = false;

	if (read_usage_query(request, &query, &csv, &err) < 0) {
		reply_error(request, 400, "bad_query", "%s", err.text);
	} else if (!(report = report_make(request->work.store, &query, &err))) {
		work_stored(&request->work, -1, &err);
	} else if (!csv) {
		reply_json(request, 200, json_object_get(report));
	} else {
		report_csv(report, &text);
		csv_reply(request, &text);
	}
}

static void add_credit(int64_t created_us, int64_t micros, const char *note, void *list)
{
	json_object *item = json_object_new_object();

	json_put(item, "amount_micros", json_object_new_int64(micros));
	json_put(item, "note", note ? json_text(bytes_of(note)) : NULL);
	json_put(item, "created_at", json_time(created_us));
	json_object_array_add(list, item);
}

static json_object *prices_of(const struct config *config)
{
	struct prices prices = execution_prices(config);
	json_object *reply = json_object_new_object();
	bool exist = prices_exist(&prices);

	json_put(reply, "execution_micros", json_measure(exist ? prices.execution : -1, 1));
	json_put(reply, "cpu_second_micros", json_measure(exist ? prices.cpu_second : -1, 1));
	json_put(reply, "gib_second_micros", json_measure(exist ? prices.gib_second : -1, 1));
	if (config->price_idle_gib_second_micros)
		json_put(reply, "idle_gib_second_micros", json_object_new_int64(config->price_idle_gib_second_micros));
	return reply;
}

void route_billing(struct request *request)
{
	const struct account *account = &request->work.caller.account;
	struct usage_query query = {.account = account->id};
	auto_json json_object *statement = NULL, *credits = json_object_new_array();
	struct standing standing = {0};
	struct error err;

	if (read_period(request, "language", &query, &err) < 0) {
		reply_error(request, 400, "bad_query", "%s", err.text);
		return;
	}
	if (!(statement = report_make(request->work.store, &query, &err)) ||
	    billing_list_credits(request->work.store, &query, add_credit, credits, &err) < 0 ||
	    billing_standing(request->work.store, account->id, &standing, &err) < 0) {
		work_stored(&request->work, -1, &err);
		return;
	}
	json_object *reply = json_object_new_object();

	json_put(statement, "credits", json_object_get(credits));
	json_put(reply, "prices", prices_of(request->work.config));
	json_put(reply, "balance_micros", json_object_new_int64(standing.balance_micros));
	json_put(reply, "reserved_micros", json_object_new_int64(standing.reserved_micros));
	json_put(reply, "monthly_spend_limit_micros", json_measure(account_spend_limit(account), 1));
	json_put(reply, "monthly_executions", json_object_new_int64(standing.executions));
	json_put(reply, "statement", json_object_get(statement));
	reply_json(request, 200, reply);
}
