#include "store/turns.h"

#include "core/base/clock.h"
#include "store/attempts.h"
#include "store/owners.h"

#include <stdio.h>

#define MAY_BE_LOST_AGAIN "(status = 'running' AND attempts < " MOST_ATTEMPTS ")"

static void list_due(sqlite3_stmt *row, void *accounts)
{
	struct due_account due = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};

	buffer_append(accounts, &due, sizeof due);
}

int turn_list_due(struct store *store, struct buffer *accounts, struct error *err)
{
	return store_query(store,
			   "SELECT a.id, a.max_concurrency FROM backlogs b INDEXED BY backlogs_waiting "
			   "CROSS JOIN accounts a ON a.id = b.account WHERE b.queued > 0",
			   NULL, list_due, accounts, err);
}

static void take_turn(sqlite3_stmt *row, void *context)
{
	struct turn *turn = context;

	*turn = (struct turn){
		.number = sqlite3_column_int64(row, 2),
		.key_id = sqlite3_column_int64(row, 3),
		.scope = scope_parse(sql_column_text(row, 4)),
		.prices = {sqlite3_column_int64(row, 5), sqlite3_column_int64(row, 6), sqlite3_column_int64(row, 7)},
		.is_repeat = sqlite3_column_int(row, 8),
		.is_last_chance = sqlite3_column_int(row, 9),
	};
	snprintf(turn->id, sizeof turn->id, "%s", sql_column_text(row, 0));
	snprintf(turn->kind, sizeof turn->kind, "%s", sql_column_text(row, 1));
}

int turn_start(struct store *store, int64_t account, struct turn *turn, struct error *err)
{
	return store_change(
		store,
		"UPDATE submissions SET status = 'running', owner = ?, started_us = ?, attempts = attempts + 1 "
		"WHERE number = (SELECT min(number) FROM submissions INDEXED BY submissions_queued "
		"WHERE account = ? AND status = 'queued') RETURNING id, kind, number, key, scope, "
		"price_execution, price_cpu_second, price_gib_second, attempts > 1, "
		"faults + 1 >= " MOST_FAULTS " OR attempts >= " MOST_ATTEMPTS,
		SQL_VALUES(sql_int(store_owner(store)), sql_int(clock_unix_us()), sql_int(account)), take_turn, turn,
		err);
}

static int is_cancelled(struct sql *sql, void *turn, struct error *err)
{
	return sql_run(sql, "SELECT 1 FROM submissions WHERE number = ? AND status = 'cancelling'",
		       SQL_VALUES(sql_int(((const struct turn *)turn)->number)), NULL, NULL, err);
}

int turn_is_cancelled(struct store *store, const struct turn *turn, struct error *err)
{
	return store_read(store, is_cancelled, (void *)turn, err);
}

struct start {
	const struct turn *turn;
	const struct account *account;
	const struct execution_record *records;
	size_t count;
};

/* The client knows the id, so it must name the record that is charged. An earlier turn's free one gets another. */
static int move_aside(struct sql *sql, const char *id, struct error *err)
{
	char other[EXECUTION_ID_SIZE];

	execution_new_id(other);
	return sql_run(sql, "UPDATE executions SET id = ? WHERE id = ?", SQL_VALUES(sql_text(other), sql_text(id)),
		       NULL, NULL, err);
}

static int start_records(struct sql *sql, void *context, struct error *err)
{
	const struct start *start = context;
	int admission =
		prices_exist(&start->turn->prices) ? billing_admit_reserved(sql, start->account, err) : ADMITTED;

	if (admission != ADMITTED)
		return admission;
	for (size_t i = 0; i < start->count; i++)
		if ((start->turn->is_repeat && move_aside(sql, start->records[i].id, err) < 0) ||
		    execution_insert(sql, &start->records[i], err) < 0)
			return -1;
	/* From here on they count as running. */
	return sql_run(sql, "UPDATE submissions SET reserved = max(0, reserved - ?) WHERE number = ?",
		       SQL_VALUES(sql_int((int64_t)start->count), sql_int(start->turn->number)), NULL, NULL, err) < 0
		       ? -1
		       : ADMITTED;
}

int turn_start_records(struct store *store, const struct turn *turn, const struct account *account,
		       struct execution_record *records, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		records[i].owner = store_owner(store);
		records[i].prices = turn->prices;
	}
	return store_write(store, start_records, &(struct start){turn, account, records, count}, err);
}

static int end_records(struct sql *sql, const struct turn_ending *ending, struct error *err)
{
	for (size_t i = 0; i < ending->record_count; i++) {
		struct execution_record record = ending->records[i];

		/* The client never sees these results, so it does not pay for them. */
		if (ending->status == SUBMISSION_QUEUED) {
			record.status = "sandbox_error";
			record.reason = NULL;
			record.judgement = (struct judgement){0};
		}
		/* An earlier turn's sandboxes went by this id too, so the housekeeper has to see that they are gone. */
		if (ending->turn->is_repeat && strcmp(record.cleanup_status, "done") == 0)
			record.cleanup_status = "pending";
		if (execution_update(sql, &record, err) < 0)
			return -1;
	}
	return 0;
}

static int queue_again(struct sql *sql, const struct turn_ending *ending, struct error *err)
{
	return sql_run(
		sql,
		"UPDATE submissions SET status = 'queued', owner = NULL, started_us = NULL, reserved = executions, "
		"faults = faults + ?1, attempts = attempts - 1 + ?1 WHERE number = ?2",
		SQL_VALUES(sql_int(ending->record_count > 0), sql_int(ending->turn->number)), NULL, NULL, err);
}

static int conclude(struct sql *sql, const struct turn_ending *ending, struct error *err)
{
	struct sql_value number = sql_int(ending->turn->number);

	if (sql_run(sql, "UPDATE submission_texts SET reply = ?, request = iif(?, request, NULL) WHERE submission = ?",
		    SQL_VALUES(ending->reply.size ? sql_blob(ending->reply) : sql_text(NULL),
			       sql_int(ending->keeps_request), number),
		    NULL, NULL, err) < 0)
		return -1;
	return sql_run(sql,
		       "UPDATE submissions SET status = ?, owner = NULL, finished_us = ?, reserved = 0, "
		       "bytes = iif(?, bytes, ?) + ?, denial = nullif(?, 0), code = ?, detail = ? WHERE number = ?",
		       SQL_VALUES(sql_text(submission_status_name(ending->status)), sql_int(clock_unix_us()),
				  sql_int(ending->keeps_request), sql_int(SUBMISSION_ROW_BYTES),
				  sql_int((int64_t)ending->reply.size), sql_int(ending->denial), sql_text(ending->code),
				  sql_text(ending->detail), number),
		       NULL, NULL, err);
}

static int finish(struct sql *sql, void *context, struct error *err)
{
	const struct turn_ending *ending = context;
	int cancelled = ending->is_whole ? 0 : is_cancelled(sql, (void *)ending->turn, err);

	if (cancelled < 0 || end_records(sql, ending, err) < 0)
		return -1;
	if (cancelled)
		return conclude(sql,
				&(struct turn_ending){ending->turn, SUBMISSION_CANCELLED,
						      .keeps_request = ending->keeps_request},
				err);
	return (ending->status == SUBMISSION_QUEUED ? queue_again : conclude)(sql, ending, err);
}

int turn_finish(struct store *store, const struct turn_ending *ending, struct error *err)
{
	return store_write(store, finish, (void *)ending, err);
}

int turn_recover_lost(struct store *store, struct error *err)
{
	return owners_repair(store, "SELECT DISTINCT owner FROM submissions WHERE owner IS NOT NULL",
			     "UPDATE submissions SET owner = NULL, started_us = NULL, "
			     "status = iif(" MAY_BE_LOST_AGAIN
			     ", 'queued', iif(status = 'running', 'failed', 'cancelled')), "
			     "finished_us = iif(" MAY_BE_LOST_AGAIN ", NULL, ?2), "
			     "reserved = iif(" MAY_BE_LOST_AGAIN ", executions, 0) WHERE owner = ?1",
			     err);
}
