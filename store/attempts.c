#include "store/attempts.h"

#include "core/base/scope.h"
#include "store/sql.h"

#include <stdio.h>

#define MAY_TRY_AGAIN "(faults + ?4 < " MOST_FAULTS " AND attempts < " MOST_ATTEMPTS ")"

static void list_due(sqlite3_stmt *row, void *episodes)
{
	struct open_episode episode = {
		.caller.account.id = sqlite3_column_int64(row, 1),
		.caller.key_id = sqlite3_column_int64(row, 2),
		.caller.account.max_timeout_seconds = sqlite3_column_int64(row, 3),
		.caller.account.max_memory_mb = sqlite3_column_int64(row, 4),
		.caller.account.max_concurrency = sqlite3_column_int64(row, 5),
		.prices = {sqlite3_column_int64(row, 6), sqlite3_column_int64(row, 7), sqlite3_column_int64(row, 8)},
		.of_dataset = sqlite3_column_int(row, 9),
	};

	snprintf(episode.id, sizeof episode.id, "%s", sql_column_text(row, 0));
	snprintf(episode.caller.account.isolation, sizeof episode.caller.account.isolation, "%s",
		 sql_column_text(row, 10));
	buffer_append(episodes, &episode, sizeof episode);
}

int attempt_list_due(struct store *store, struct buffer *episodes, struct error *err)
{
	/* Beside min(), SQLite takes the other columns from the row that has the minimum. */
	return store_query(store,
			   "SELECT min(id), account, key, max_timeout_seconds, max_memory_mb, "
			   "(SELECT max_concurrency FROM accounts WHERE id = e.account), price_execution, "
			   "price_cpu_second, price_gib_second, dataset IS NOT NULL, "
			   "(SELECT isolation FROM accounts WHERE id = e.account) "
			   "FROM episodes e INDEXED BY episodes_open WHERE finished_us IS NULL AND queued_tasks > 0 "
			   "GROUP BY account ORDER BY 1",
			   NULL, list_due, episodes, err);
}

int attempt_is_cancelled(struct store *store, const char *episode, struct error *err)
{
	return store_query(store, "SELECT 1 FROM episodes WHERE id = ? AND status = 'cancelling'",
			   SQL_VALUES(sql_text(episode)), NULL, NULL, err);
}

static void take_task(sqlite3_stmt *row, void *context)
{
	struct attempt *attempt = context;

	attempt->record->task = sqlite3_column_int64(row, 0);
	attempt->record->max_charge_micros = sqlite3_column_int64(row, 1);
	snprintf(attempt->language, sizeof attempt->language, "%s", sql_column_text(row, 2));
	attempt->record->language = attempt->language;
}

static void take_subject(sqlite3_stmt *row, void *context)
{
	struct attempt *attempt = context;
	struct subject *subject = &attempt->record->subject;
	const char **names[] = {&subject->dataset, &subject->problem, &subject->labels};
	size_t size = 0;

	for (int i = 0; i < (int)COUNT(names); i++)
		size += sql_column_bytes(row, i).size + 1;

	char *next = buffer_reserve(&attempt->subject, size);

	for (int i = 0; next && i < (int)COUNT(names); i++) {
		*names[i] = sql_column_text(row, i) ? next : NULL;
		next = stpcpy(next, sql_column_text(row, i) ?: "") + 1;
	}
	attempt->keep = (enum keep)sqlite3_column_int(row, 3);
	attempt->record->keeping = attempt->keep == KEEP_NONE ? NULL : KEEPING_LOST;
}

/* A task's id is JSON, in which problem 7 may be 7, 7.0 or "7". */
static int read_subject(struct sql *sql, struct attempt *attempt, struct error *err)
{
	return sql_run(
		sql,
		"SELECT dataset, coalesce(challenge, iif(typeof(name) = 'real', CAST(name AS INTEGER), name)), labels, "
		"keep FROM episodes, (SELECT iif(json_valid(CAST(id AS TEXT)), json_extract(CAST(id AS TEXT), '$'), "
		"NULL) name FROM tasks WHERE episode = ?1 AND position = ?2) WHERE id = ?1",
		SQL_VALUES(sql_text(attempt->record->episode), sql_int(attempt->record->task)), take_subject, attempt,
		err);
}

static int start(struct sql *sql, void *context, struct error *err)
{
	struct attempt *attempt = context;
	int found = sql_run(
		sql,
		"UPDATE tasks SET status = 'running', execution = ?2, attempts = attempts + 1 "
		"WHERE episode = ?1 AND position = (SELECT min(position) FROM tasks INDEXED BY tasks_queued "
		"WHERE episode = ?1 AND status = 'queued') RETURNING position, max_price_micros, language",
		SQL_VALUES(sql_text(attempt->record->episode), sql_text(attempt->record->id)), take_task, attempt, err);

	return found > 0 && (read_subject(sql, attempt, err) < 0 || execution_insert(sql, attempt->record, err) < 0)
		       ? -1
		       : found;
}

int attempt_start(struct store *store, struct attempt *attempt, struct error *err)
{
	attempt->record->owner = store_owner(store);
	return store_write(store, start, attempt, err);
}

/* Copies an ended execution to the task that is waiting for it, if one is. A verdict outranks a cancel.
 * `attempt` is NULL for one that was lost. */
static int decide(struct sql *sql, const char *episode, const char *execution, const struct attempt *attempt,
		  struct error *err)
{
	const char *verdict = attempt ? attempt->verdict : NULL;
	int changed = sql_run(
		sql,
		"UPDATE tasks INDEXED BY tasks_running SET "
		"status = CASE WHEN ?3 IS NOT NULL THEN 'completed' WHEN e.status = 'cancelling' THEN 'cancelled' "
		"WHEN " MAY_TRY_AGAIN " THEN 'queued' ELSE 'failed' END, "
		"verdict = CASE WHEN ?3 IS NOT NULL OR e.status = 'cancelling' THEN ?3 "
		"WHEN NOT " MAY_TRY_AGAIN " THEN 'sandbox_error' END, faults = faults + ?4, partial_score = ?5, "
		"time_us = x.time_us, cpu_us = x.cpu_us, memory_kb = x.memory_kb, charge_micros = x.charge_micros "
		"FROM episodes e, executions x WHERE e.id = ?1 AND x.id = ?2 AND "
		"tasks.episode = ?1 AND tasks.status = 'running' AND tasks.execution = ?2",
		SQL_VALUES(sql_text(episode), sql_text(execution), sql_text(verdict), sql_int(attempt && !verdict),
			   sql_real(attempt ? attempt->partial_score : 0)),
		NULL, NULL, err);

	return changed > 0 && episode_settle(sql, episode, err) < 0 ? -1 : changed;
}

static int finish(struct sql *sql, void *context, struct error *err)
{
	struct attempt *attempt = context;
	const struct execution_record *record = attempt->record;
	int changed = execution_update(sql, record, err);

	if (changed > 0)
		changed = decide(sql, record->episode, record->id, attempt, err);
	if (changed <= 0)
		return changed;
	return sql_run(sql, "UPDATE episode_texts SET output = ? WHERE episode = ? AND position = ?",
		       SQL_VALUES(sql_blob(attempt->output), sql_text(record->episode), sql_int(record->task)), NULL,
		       NULL, err);
}

int attempt_finish(struct store *store, struct attempt *attempt, struct error *err)
{
	return store_write(store, finish, attempt, err);
}

struct lost {
	char episode[EPISODE_ID_SIZE], execution[EXECUTION_ID_SIZE];
};

static void take_lost(sqlite3_stmt *row, void *context)
{
	struct lost *lost = context;

	snprintf(lost->episode, sizeof lost->episode, "%s", sql_column_text(row, 0));
	snprintf(lost->execution, sizeof lost->execution, "%s", sql_column_text(row, 1));
}

static int recover(struct sql *sql, void *context, struct error *err)
{
	const struct lost *lost = context;

	return decide(sql, lost->episode, lost->execution, NULL, err);
}

int attempt_recover_lost(struct store *store, struct error *err)
{
	struct lost lost;
	int status;

	do
		status = store_query(store,
				     "SELECT t.episode, t.execution FROM tasks t INDEXED BY tasks_running "
				     "CROSS JOIN executions x ON x.id = t.execution "
				     "WHERE t.status = 'running' AND x.status <> 'running' LIMIT 1",
				     NULL, take_lost, &lost, err);
	while (status > 0 && (status = store_write(store, recover, &lost, err)) > 0);
	return status;
}
