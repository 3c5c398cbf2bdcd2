/* GET limits: how much of each limit that can stop an account's work is used. */
#include "core/base/clock.h"
#include "core/base/scope.h"
#include "datasets/storage/writer.h"
#include "fcgi/execution/execution.h"
#include "fcgi/http/rate.h"
#include "fcgi/routes/account/routes.h"
#include "store/billing.h"

#include <time.h>

struct limit {
	const char *name;
	int64_t most, used; /* -1 for what the key may not see */
	bool reached;
	int64_t resets_unix_us; /* or -1 */
	bool own;               /* the account has set it, and can raise it */
};

static void add_limit(json_object *list, struct limit limit)
{
	json_object *item = json_pair("name", json_word(limit.name));

	json_put(item, "limit", json_measure(limit.most, 1));
	json_put(item, "used", json_measure(limit.used, 1));
	json_put(item, "reached", json_object_new_boolean(limit.reached));
	json_put(item, "resets_at", json_time(limit.resets_unix_us));
	json_put(item, "set_by", json_word(limit.own ? "account" : "operator"));
	json_object_array_add(list, item);
}

static int64_t next_month_us(void)
{
	time_t now = clock_unix_us() / SECOND_US;
	struct tm today;

	gmtime_r(&now, &today);
	return timegm(&(struct tm){.tm_year = today.tm_year, .tm_mon = today.tm_mon + 1, .tm_mday = 1}) * SECOND_US;
}

/* `reached` follows billing_admit(), for the least work that there is. */
static void add_money(json_object *list, const struct work *work, const struct standing *standing)
{
	const struct account *account = &work->caller.account;
	const struct prices prices = execution_prices(work->config);
	int64_t least = prices_least(&prices), most = account_spend_limit(account);
	int64_t spent = standing->spent_micros + standing->reserved_micros;
	bool shown = work->caller.scope >= SCOPE_FULL;

	if (most >= 0)
		add_limit(list, (struct limit){"monthly_spend_micros", shown ? most : -1, shown ? spent : -1,
					       least && spent + least > most, next_month_us(),
					       !account->max_monthly_spend_micros ||
						       most < account->max_monthly_spend_micros});
	if (account->prepaid)
		add_limit(list, (struct limit){"credit_micros", shown ? max64(0, standing->balance_micros) : -1,
					       shown ? standing->reserved_micros : -1,
					       least && standing->reserved_micros + least > standing->balance_micros,
					       -1, false});
}

static void add_rate(json_object *list, const struct work *work)
{
	int64_t most = work->caller.account.max_requests_per_minute;
	struct rate_use use = rate_use_of(work);

	add_limit(list, (struct limit){"requests_per_minute", most, use.requests, use.requests >= most,
				       clock_unix_us() + use.full_in_us, false});
}

void route_limits(struct request *request)
{
	struct work *work = &request->work;
	const struct account *account = &work->caller.account;
	int64_t quota_bytes = writer_quota_bytes(work->config, account);
	struct standing standing = {0};
	struct error err;
	int64_t stored_bytes = dataset_storage_bytes(work->store, account->id, &err);

	if (!work_stored(work, stored_bytes < 0 ? -1 : billing_standing(work->store, account->id, &standing, &err),
			 &err))
		return;
	json_object *list = json_object_new_array();

	if (account->max_monthly_executions)
		add_limit(list,
			  (struct limit){"monthly_executions", account->max_monthly_executions, standing.executions,
					 standing.executions >= account->max_monthly_executions, next_month_us(),
					 false});
	add_money(list, work, &standing);
	if (account->max_requests_per_minute)
		add_rate(list, work);
	if (quota_bytes)
		add_limit(list, (struct limit){"storage_bytes", quota_bytes, stored_bytes, stored_bytes >= quota_bytes,
					       -1, false});
	reply_json(request, 200, json_pair("limits", list));
}
