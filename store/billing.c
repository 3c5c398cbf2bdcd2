#include "store/billing.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "store/sql.h"

#define MONTH_START "date('now', 'start of month')"
#define FREE_SO_FAR "iif(free_month = " MONTH_START ", free_records, 0)"
#define FREE_RECORDS 100000
#define FREE_RECORDS_PER_EXECUTION 64

static void take_standing(sqlite3_stmt *row, void *context)
{
	*(struct standing *)context = (struct standing){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
							sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)};
}

/* A request outside an episode reserves only its price per execution, since the rest is not known beforehand. */
static const char standing_query[] =
	"SELECT done.n + running.n + waiting.n + coalesce(b.reserved, 0), done.micros, "
	"running.micros + waiting.micros + coalesce(b.reserved_micros, 0), balance_micros "
	"FROM accounts LEFT JOIN backlogs b ON b.account = id, "
	"(SELECT coalesce(sum(executions - sandbox_errors), 0) n, coalesce(sum(charge_micros), 0) micros "
	"FROM usage_days WHERE account = ?1 AND day >= " MONTH_START ") done, "
	"(SELECT count(*) n, coalesce(sum(price_execution) FILTER (WHERE episode IS NULL), 0) micros "
	"FROM executions INDEXED BY executions_open "
	"WHERE cleanup_status <> 'done' AND status = 'running' AND account = ?1) running, "
	"(SELECT coalesce(sum(queued_tasks), 0) n, coalesce(sum(reserved_micros), 0) micros "
	"FROM episodes INDEXED BY episodes_open WHERE account = ?1 AND finished_us IS NULL) waiting "
	"WHERE id = ?1";

int billing_standing(struct store *store, int64_t account, struct standing *standing, struct error *err)
{
	return store_query(store, standing_query, SQL_VALUES(sql_int(account)), take_standing, standing, err);
}

int billing_admit(struct sql *sql, const struct account *account, int64_t executions, int64_t micros, struct error *err)
{
	int64_t limit = account_spend_limit(account);
	bool counted = executions > 0 && account->max_monthly_executions;
	bool priced = micros > 0 && (limit >= 0 || account->prepaid);
	struct standing standing = {0};

	if (!counted && !priced)
		return ADMITTED;
	if (sql_run(sql, standing_query, SQL_VALUES(sql_int(account->id)), take_standing, &standing, err) < 0)
		return -1;
	if (counted && standing.executions + executions > account->max_monthly_executions)
		return ADMISSION_QUOTA;
	if (priced && limit >= 0 && standing.spent_micros + standing.reserved_micros + micros > limit)
		return ADMISSION_SPENDING;
	if (priced && account->prepaid && standing.reserved_micros + micros > standing.balance_micros)
		return ADMISSION_BALANCE;
	return ADMITTED;
}

int billing_admit_reserved(struct sql *sql, const struct account *account, struct error *err)
{
	int64_t limit = account_spend_limit(account);
	struct standing standing = {0};

	if (limit < 0 && !account->prepaid)
		return ADMITTED;
	if (sql_run(sql, standing_query, SQL_VALUES(sql_int(account->id)), take_standing, &standing, err) < 0)
		return -1;
	if (limit >= 0 && standing.spent_micros >= limit)
		return ADMISSION_SPENDING;
	return account->prepaid && standing.balance_micros <= 0 ? ADMISSION_BALANCE : ADMITTED;
}

int billing_admit_free(struct sql *sql, int64_t account, int64_t records, struct error *err)
{
	int changed = sql_run(sql,
			      "UPDATE accounts SET free_month = " MONTH_START ", free_records = " FREE_SO_FAR " + ?2 "
			      "WHERE id = ?1 AND " FREE_SO_FAR " + ?2 <= ?3 + ?4 * (SELECT total(executions) "
			      "FROM usage_days WHERE account = ?1 AND day >= " MONTH_START ")",
			      SQL_VALUES(sql_int(account), sql_int(records), sql_int(FREE_RECORDS),
					 sql_int(FREE_RECORDS_PER_EXECUTION)),
			      NULL, NULL, err);

	return changed < 0 ? -1 : changed ? ADMITTED : ADMISSION_QUOTA;
}

static int check_spending(struct sql *sql, void *account, struct error *err)
{
	return billing_admit_reserved(sql, account, err);
}

int billing_can_spend(struct store *store, const struct account *account, struct error *err)
{
	return store_read(store, check_spending, (void *)account, err);
}

static int write_credit(struct sql *sql, struct account_change *change, struct error *err)
{
	const struct credit *credit = change->context;
	int added = sql_run(sql,
			    "INSERT INTO ledger (account, created_us, kind, amount_micros, note) "
			    "SELECT id, ?2, 'credit', ?3, ?4 FROM accounts "
			    "WHERE id = ?1 AND abs(balance_micros + ?3) <= max(?5, abs(balance_micros))",
			    SQL_VALUES(sql_int(change->account), sql_int(clock_unix_us()), sql_int(credit->micros),
				       sql_text(credit->note), sql_int(MOST_BALANCE_MICROS)),
			    NULL, NULL, err);

	if (added)
		return added;
	error_set(err, 0, "a balance stays within %lld millionths of 0", (long long)MOST_BALANCE_MICROS);
	return error_coded(err, ERANGE);
}

int billing_credit(struct store *store, const struct actor *actor, int64_t account, const struct credit *credit,
		   struct error *err)
{
	struct account_change change = {
		actor,
		ACTION_ACCOUNT_CREDIT,
		account,
		.values = "SELECT json_object('balance_micros', balance_micros) FROM accounts WHERE id = ?1",
		.write = write_credit,
		.context = (void *)credit,
		.note = credit->note,
		.idempotency = &credit->idempotency,
	};

	return changes_commit(store, &change, err);
}

struct listing {
	credit_fn *each_credit;
	void (*each_usage)(const struct usage *, void *);
	void *context;
};

static void list_credit(sqlite3_stmt *row, void *context)
{
	const struct listing *listing = context;

	listing->each_credit(sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), sql_column_text(row, 2),
			     listing->context);
}

int billing_list_credits(struct store *store, const struct usage_query *query, credit_fn *each, void *context,
			 struct error *err)
{
	return store_query(store,
			   "SELECT created_us, amount_micros, note FROM ledger INDEXED BY ledger_credits "
			   "WHERE kind = 'credit' AND account = ? AND created_us >= strftime('%s', ?) * 1000000 "
			   "AND created_us < (strftime('%s', ?) + 86400) * 1000000 ORDER BY created_us",
			   SQL_VALUES(sql_int(query->account), sql_text(query->from), sql_text(query->to)), list_credit,
			   &(struct listing){.each_credit = each, .context = context}, err);
}

static void list_usage(sqlite3_stmt *row, void *context)
{
	const struct listing *listing = context;
	struct usage usage = {
		.group = sql_column_text(row, 0),
		.executions = sqlite3_column_int64(row, 1),
		.sandbox_errors = sqlite3_column_int64(row, 2),
		.unmeasured = sqlite3_column_int64(row, 3),
		.unpriced = sqlite3_column_int64(row, 4),
		.time_us = sql_column_measure(row, 5),
		.cpu_us = sql_column_measure(row, 6),
		.gib_us = sql_column_measure(row, 7),
		.charge_micros = sql_column_measure(row, 8),
		.errors = sqlite3_column_int64(row, 9),
		.timeouts = sqlite3_column_int64(row, 10),
		.program_errors = sqlite3_column_int64(row, 11),
		.cancelled = sqlite3_column_int64(row, 12),
	};

	listing->each_usage(&usage, listing->context);
}

int billing_usage(struct store *store, const struct usage_query *query, void (*each)(const struct usage *, void *),
		  void *context, struct error *err)
{
	/* CROSS JOIN fixes the order, so that each account's days are one range of the key. */
	return store_query(
		store,
		"SELECT CASE ? WHEN 'day' THEN day WHEN 'language' THEN language WHEN 'account' THEN a.name "
		"ELSE (SELECT prefix FROM keys WHERE id = u.key) END, sum(executions), sum(sandbox_errors), "
		"sum(unmeasured), sum(unpriced), sum(time_us), sum(cpu_us), sum(gib_us), sum(charge_micros), "
		"sum(errors), sum(timeouts), sum(errors - cancelled), sum(cancelled) "
		"FROM accounts a CROSS JOIN usage_days u ON u.account = a.id "
		"WHERE a.id BETWEEN ? AND ? AND day BETWEEN ? AND ? GROUP BY 1 ORDER BY 1",
		SQL_VALUES(sql_text(query->group_by), sql_int(query->account),
			   sql_int(query->account ? query->account : INT64_MAX), sql_text(query->from),
			   sql_text(query->to)),
		list_usage, &(struct listing){.each_usage = each, .context = context}, err);
}
