#include "store/episodes.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "store/episode_scores.h"
#include "store/sql.h"

#include <stdio.h>

/* Cleanup is read from the executions, lost attempts included. Of the two other words, `failed` sorts first. */
#define UNCLEAN                                                                                                        \
	"SELECT min(x.cleanup_status) FROM executions x INDEXED BY executions_open_by_task "                           \
	"WHERE x.episode IS NOT NULL AND x.cleanup_status <> 'done' AND "
#define COLUMNS                                                                                                        \
	"id, challenge, dataset, status, "                                                                             \
	"coalesce((" UNCLEAN "x.episode = e.id), iif(finished_us IS NULL, 'pending', 'done')), "                       \
	"created_us, finished_us, task_count, passed, score, max_price_micros, "                                       \
	"(SELECT sum(charge_micros) FROM tasks WHERE episode = e.id), texts_expired"

/* -1 for an episode that gets no score. SQLite 3.40 cannot be trusted to test for NULL in RETURNING. */
static void take_pass_score(sqlite3_stmt *row, void *pass_score)
{
	*(double *)pass_score = sql_column_measure(row, 1) < 0 ? -1 : sqlite3_column_double(row, 0);
}

int episode_settle(struct sql *sql, const char *id, struct error *err)
{
	double pass_score = -1;
	int settled = sql_run(sql,
			      "UPDATE episodes SET finished_us = ?2, (status, accepted_tasks) = (SELECT "
			      "CASE WHEN episodes.status = 'cancelling' THEN 'cancelled' "
			      "WHEN max(t.status = 'failed') THEN 'failed' ELSE 'completed' END, "
			      "iif(episodes.status <> 'cancelling' AND min(t.status = 'completed' AND "
			      "t.verdict <> 'checker_error'), sum(t.verdict = 'accepted'), NULL) "
			      "FROM tasks t WHERE t.episode = ?1) "
			      "WHERE id = ?1 AND open_tasks = 0 AND finished_us IS NULL "
			      "RETURNING pass_score, accepted_tasks",
			      SQL_VALUES(sql_text(id), sql_int(clock_unix_us())), take_pass_score, &pass_score, err);

	return settled > 0 && pass_score >= 0 ? episode_score(sql, id, pass_score, err) : settled;
}

static struct sql_value blob_or_null(struct bytes bytes)
{
	return bytes.size ? sql_blob(bytes) : sql_text(NULL);
}

static struct sql_value request_hash(const struct new_episode *episode)
{
	return sql_blob(idempotency_hash(&episode->idempotency));
}

static int insert_text(struct sql *sql, const char *id, int64_t position, struct bytes input, struct bytes output,
		       struct error *err)
{
	return sql_run(sql, "INSERT INTO episode_texts (episode, position, input, output) VALUES (?, ?, ?, ?)",
		       SQL_VALUES(sql_text(id), sql_int(position), blob_or_null(input), blob_or_null(output)), NULL,
		       NULL, err);
}

static int insert_tasks(struct sql *sql, const struct new_episode *episode, struct error *err)
{
	for (size_t i = 0; i < episode->task_count; i++) {
		const struct new_task *task = &episode->tasks[i];
		bool is_free = task->verdict && prices_exist(&episode->prices);
		const struct execution_record *record = episode->lacks_free_records ? NULL : task->record;

		if (sql_run(sql,
			    "INSERT INTO tasks (episode, position, id, language, status, verdict, max_price_micros, "
			    "charge_micros, weight, group_number, execution) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			    SQL_VALUES(sql_text(episode->id), sql_int((int64_t)i), sql_blob(task->id),
				       sql_text(task->language), sql_text(task->verdict ? "completed" : "queued"),
				       sql_text(task->verdict), sql_int(task->max_price_micros),
				       sql_measure(is_free ? 0 : -1), sql_real(stake_weight(task->stake)),
				       sql_int((int64_t)task->stake.group), sql_text(record ? record->id : NULL)),
			    NULL, NULL, err) < 0 ||
		    (record && execution_insert_ended(sql, record, err) < 0) ||
		    insert_text(sql, episode->id, (int64_t)i, task->input, task->output, err) < 0)
			return -1;
		if (task->problem &&
		    sql_run(sql, "INSERT INTO episode_problems VALUES (?, ?) ON CONFLICT DO NOTHING",
			    SQL_VALUES(sql_text(episode->id), sql_int(task->problem)), NULL, NULL, err) < 0)
			return -1;
	}
	return 0;
}

static int admit(struct sql *sql, const struct account *account, int64_t queued, int64_t micros, struct error *err)
{
	int64_t open = 0;

	if (sql_run(sql,
		    "SELECT count(*) FROM episodes INDEXED BY episodes_open WHERE account = ? AND finished_us IS NULL",
		    SQL_VALUES(sql_int(account->id)), sql_row_integer, &open, err) < 0)
		return -1;
	return open < EPISODE_MOST_OPEN ? billing_admit(sql, account, queued, micros, err) : ADMISSION_BACKLOG;
}

struct episode_cost episode_cost(const struct new_episode *episode)
{
	struct episode_cost cost = {0};

	for (size_t i = 0; i < episode->task_count; i++) {
		cost.executions += !episode->tasks[i].verdict;
		cost.micros += episode->tasks[i].max_price_micros;
	}
	return cost;
}

static int create(struct sql *sql, void *context, struct error *err)
{
	struct new_episode *episode = context;
	const struct account *account = &episode->caller->account;
	const struct prices *prices = &episode->prices;
	struct episode_cost cost = episode_cost(episode);
	int64_t queued = cost.executions, micros = cost.micros, decided = (int64_t)episode->task_count - queued;
	int admission = admit(sql, account, queued, micros, err);

	if (admission != ADMITTED)
		return admission;
	if (decided && (admission = billing_admit_free(sql, account->id, decided, err)) < 0)
		return -1;
	episode->lacks_free_records = admission != ADMITTED;
	if (sql_run(sql,
		    "INSERT INTO episodes (id, account, key, challenge, dataset, idempotency_key, request_hash, "
		    "created_us, status, task_count, pass_score, queued_tasks, open_tasks, max_timeout_seconds, "
		    "max_memory_mb, price_execution, price_cpu_second, price_gib_second, max_price_micros, "
		    "reserved_micros, labels, keep) VALUES (?, ?, nullif(?, 0), ?, ?, ?, ?, ?, 'queued', ?, ?, ?, ?, "
		    "?, ?, ?, ?, ?, "
		    "?, ?, ?, ?)",
		    SQL_VALUES(sql_text(episode->id), sql_int(account->id), sql_int(episode->caller->key_id),
			       sql_text(episode->challenge), sql_text(episode->dataset),
			       blob_or_null(episode->idempotency.key), request_hash(episode), sql_int(clock_unix_us()),
			       sql_int((int64_t)episode->task_count), sql_real(episode->pass_score), sql_int(queued),
			       sql_int(queued), sql_int(account->max_timeout_seconds), sql_int(account->max_memory_mb),
			       SQL_PRICES(prices), sql_measure(prices_exist(prices) ? micros : -1), sql_int(micros),
			       sql_text(episode->labels), sql_int(episode->keep)),
		    NULL, NULL, err) < 0 ||
	    insert_text(sql, episode->id, EPISODE_OWN_TEXT, episode->input, (struct bytes){0}, err) < 0 ||
	    insert_tasks(sql, episode, err) < 0 || episode_groups_insert(sql, episode, err) < 0 ||
	    callback_insert(sql, episode->id, account->id, &episode->callback, err) < 0 ||
	    episode_settle(sql, episode->id, err) < 0)
		return -1;
	return ADMITTED;
}

int episode_create(struct store *store, struct new_episode *episode, struct error *err)
{
	return store_write(store, create, episode, err);
}

struct earlier {
	struct new_episode *episode;
	enum replay replay;
};

static void take_earlier(sqlite3_stmt *row, void *context)
{
	struct earlier *earlier = context;

	earlier->replay = sqlite3_column_int(row, 1) ? REPLAY_SAME : REPLAY_DIFFERENT;
	snprintf(earlier->episode->id, EPISODE_ID_SIZE, "%s", sql_column_text(row, 0));
}

int episode_replay(struct store *store, struct new_episode *episode, struct error *err)
{
	struct earlier earlier = {episode, REPLAY_NONE};

	if (episode->idempotency.key.size &&
	    store_query(store, "SELECT id, request_hash = ? FROM episodes WHERE account = ? AND idempotency_key = ?",
			SQL_VALUES(request_hash(episode), sql_int(episode->caller->account.id),
				   sql_blob(episode->idempotency.key)),
			take_earlier, &earlier, err) < 0)
		return -1;
	return (int)earlier.replay;
}

struct lookup {
	int64_t account;
	const char *id;
	const struct episode_reader *reader;
};

static int cancel(struct sql *sql, void *context, struct error *err)
{
	const struct lookup *lookup = context;
	int changed = sql_run(
		sql, "UPDATE episodes SET status = 'cancelling' WHERE id = ? AND account = ? AND finished_us IS NULL",
		SQL_VALUES(sql_text(lookup->id), sql_int(lookup->account)), NULL, NULL, err);

	if (changed <= 0)
		return changed;
	if (sql_run(sql,
		    "UPDATE tasks SET status = 'cancelled', charge_micros = "
		    "(SELECT 0 FROM episodes WHERE id = ?1 AND price_execution IS NOT NULL) "
		    "WHERE episode = ?1 AND status = 'queued'",
		    SQL_VALUES(sql_text(lookup->id)), NULL, NULL, err) < 0)
		return -1;
	return episode_settle(sql, lookup->id, err);
}

int episode_cancel(struct store *store, int64_t account, const char *id, struct error *err)
{
	return store_write(store, cancel, &(struct lookup){account, id, NULL}, err);
}

static void list_episode(sqlite3_stmt *row, void *context)
{
	const struct episode_reader *reader = context;
	struct episode_record record = {
		.id = sql_column_text(row, 0),
		.challenge = sql_column_text(row, 1),
		.dataset = sql_column_text(row, 2),
		.status = sql_column_text(row, 3),
		.cleanup_status = sql_column_text(row, 4),
		.created_us = sqlite3_column_int64(row, 5),
		.finished_us = sql_column_measure(row, 6),
		.task_count = sqlite3_column_int64(row, 7),
		.passed = sqlite3_column_int(row, 8),
		.score = sql_column_score(row, 9),
		.max_price_micros = sql_column_measure(row, 10),
		.charge_micros = sql_column_measure(row, 11),
		.texts_expired = sqlite3_column_int(row, 12),
	};

	reader->episode(&record, reader->context);
}

static void list_task(sqlite3_stmt *row, void *context)
{
	const struct episode_reader *reader = context;
	struct task_record record = {
		.id = sql_column_bytes(row, 0),
		.status = sql_column_text(row, 1),
		.verdict = sql_column_text(row, 2),
		.cleanup_status = sql_column_text(row, 3),
		.execution = sql_column_text(row, 4),
		.time_us = sql_column_measure(row, 5),
		.cpu_us = sql_column_measure(row, 6),
		.memory_kb = sql_column_measure(row, 7),
		.charge_micros = sql_column_measure(row, 8),
		.output = sql_column_bytes(row, 9),
		.score = sql_column_score(row, 10),
		.position = sqlite3_column_int64(row, 11),
	};

	reader->task(&record, reader->context);
}

static void list_count(sqlite3_stmt *row, void *context)
{
	const struct episode_reader *reader = context;

	reader->count(sql_column_text(row, 0), sqlite3_column_int64(row, 1), reader->context);
}

static int read_episode(struct sql *sql, const struct lookup *lookup, struct error *err)
{
	const struct task_window *window = &lookup->reader->window;
	void *reader = (void *)lookup->reader;
	int found = sql_run(sql, "SELECT " COLUMNS " FROM episodes e WHERE id = ? AND account = ?",
			    SQL_VALUES(sql_text(lookup->id), sql_int(lookup->account)), list_episode, reader, err);

	if (found <= 0)
		return found;
	if (episode_groups_list(sql, lookup->id, reader, err) < 0 ||
	    sql_run(sql, "SELECT coalesce(verdict, status), count(*) FROM tasks WHERE episode = ? GROUP BY 1",
		    SQL_VALUES(sql_text(lookup->id)), list_count, reader, err) < 0)
		return -1;
	return sql_run(sql,
		       "SELECT id, status, verdict, coalesce((" UNCLEAN "x.episode = ?1 AND x.task = t.position), "
		       "iif(status = 'queued', 'pending', 'done')), execution, time_us, cpu_us, memory_kb, "
		       "charge_micros, iif(?2, (SELECT output FROM episode_texts WHERE episode = ?1 AND "
		       "position = t.position), NULL), " TASK_SCORE ", position FROM tasks t "
		       "WHERE episode = ?1 AND (NOT ?3 OR verdict <> 'accepted') ORDER BY position LIMIT ?4 OFFSET ?5",
		       SQL_VALUES(sql_text(lookup->id), sql_int(window->with_output), sql_int(window->only_failed),
				  sql_int(window->limit ?: -1), sql_int(window->offset)),
		       list_task, reader, err) < 0
		       ? -1
		       : 1;
}

static int read_at_one_moment(struct sql *sql, void *context, struct error *err)
{
	if (sql_script(sql, "BEGIN", err) < 0)
		return -1;
	int found = read_episode(sql, context, err);

	sql_script(sql, "ROLLBACK", &(struct error){0});
	return found;
}

int episode_get(struct store *store, int64_t account, const char *id, const struct episode_reader *reader,
		struct error *err)
{
	return store_read(store, read_at_one_moment, &(struct lookup){account, id, reader}, err);
}

int episode_list(struct store *store, int64_t account, const char *cursor, int64_t limit,
		 const struct episode_reader *reader, struct error *err)
{
	/* "~" sorts after every id. */
	return store_query(store,
			   "SELECT " COLUMNS " FROM episodes e INDEXED BY episodes_by_account "
			   "WHERE account = ? AND id < ? ORDER BY id DESC LIMIT ?",
			   SQL_VALUES(sql_int(account), sql_text(cursor ? cursor : "~"), sql_int(limit)), list_episode,
			   (void *)reader, err);
}

int episode_input(struct store *store, const char *id, int64_t position, struct buffer *input, struct error *err)
{
	return store_query(store,
			   "SELECT input FROM episode_texts WHERE episode = ? AND position = ? AND input IS NOT NULL",
			   SQL_VALUES(sql_text(id), sql_int(position)), sql_row_append, input, err);
}
