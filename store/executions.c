#include "store/executions.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "store/owners.h"

#include <sodium.h>
#include <stdio.h>

#define COLUMNS                                                                                                        \
	"id, route, language, status, reason, cleanup_status, account, key, created_us, time_us, cpu_us, queue_us, "   \
	"memory_kb, charge_micros, gib_us, episode, dataset, problem, labels, replay_of, verdict, score, passed, "     \
	"total, keeping, same_as, keep"
/* A running record's cleanup is pending too, so this finds both kinds through the executions_open index. */
#define OPEN "cleanup_status <> 'done'"

void execution_new_id(char id[EXECUTION_ID_SIZE])
{
	uint64_t random;

	randombytes_buf(&random, sizeof random);
	snprintf(id, EXECUTION_ID_SIZE, EXECUTION_ID_PREFIX "%013llx%012llx",
		 (unsigned long long)clock_unix_us() & 0xfffffffffffff, (unsigned long long)random >> 16);
}

void execution_item_id(char id[EXECUTION_ID_SIZE], const char *request_id, size_t index)
{
	snprintf(id, EXECUTION_ID_SIZE, "%.27s%03zx", request_id, index & 0xfff);
}

/* The totals and the ledger count a record as it leaves `running`. */
static struct sql_value status_before(const struct execution_record *record)
{
	return sql_text(record->is_unrun ? "unrun" : "running");
}

int execution_insert(struct sql *sql, const struct execution_record *record, struct error *err)
{
	const struct subject *subject = &record->subject;

	return sql_run(sql,
		       "INSERT INTO executions (id, account, key, route, language, created_us, owner, episode, task, "
		       "price_execution, price_cpu_second, price_gib_second, dataset, problem, labels, replay_of, "
		       "same_as, keep, keeping, status, cleanup_status) "
		       "VALUES (?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending')",
		       SQL_VALUES(sql_text(record->id), sql_int(record->account), sql_int(record->key_id),
				  sql_text(record->route), sql_text(record->language), sql_int(record->created_us),
				  sql_int(record->owner), sql_text(record->episode),
				  sql_measure(record->episode ? record->task : -1), SQL_PRICES(&record->prices),
				  sql_text(subject->dataset), sql_text(subject->problem), sql_text(subject->labels),
				  sql_text(subject->replay_of), sql_text(subject->same_as), sql_text(subject->keep),
				  sql_text(record->keeping), status_before(record)),
		       NULL, NULL, err);
}

struct start {
	const struct account *account;
	const struct execution_record *records;
	int64_t count;
};

static int admit_and_insert(struct sql *sql, void *context, struct error *err)
{
	const struct start *start = context;
	int64_t least_micros = prices_least(&start->records->prices);
	int admission = billing_admit(sql, start->account, start->count, start->count * least_micros, err);

	for (int64_t i = 0; admission == ADMITTED && i < start->count; i++)
		if (execution_insert(sql, &start->records[i], err) < 0)
			return -1;
	return admission;
}

int execution_start(struct store *store, const struct account *account, struct execution_record *records, size_t count,
		    struct error *err)
{
	for (size_t i = 0; i < count; i++)
		records[i].owner = store_owner(store);
	return store_write(store, admit_and_insert, &(struct start){account, records, (int64_t)count}, err);
}

static int64_t charge_of(const struct execution_record *record)
{
	if (!prices_exist(&record->prices))
		return -1;
	if (!record->used_sandbox || strcmp(record->status, "sandbox_error") == 0)
		return 0;
	int64_t charge = prices_apply(&record->prices, record->cpu_us, record->gib_us);

	/* A program is stopped a moment after its limit, and that moment is at our expense. */
	return record->episode ? min64(charge, record->max_charge_micros) : charge;
}

int execution_update(struct sql *sql, const struct execution_record *record, struct error *err)
{
	static const struct judgement none = {NULL, -1, -1, -1};
	const struct judgement *judged = record->judgement.verdict ? &record->judgement : &none;
	int changed = sql_run(
		sql,
		"UPDATE executions SET status = ?, reason = ?, cleanup_status = ?, finished_us = ?, "
		"time_us = ?, cpu_us = ?, queue_us = ?, memory_kb = ?, gib_us = ?, charge_micros = ?, "
		"verdict = ?, score = ?, passed = ?, total = ?, keeping = coalesce(?, keeping) "
		"WHERE id = ? AND status = ?",
		SQL_VALUES(sql_text(record->status), sql_text(record->reason), sql_text(record->cleanup_status),
			   sql_int(clock_unix_us()), sql_measure(record->time_us), sql_measure(record->cpu_us),
			   sql_measure(record->queue_us), sql_measure(record->memory_kb), sql_measure(record->gib_us),
			   sql_measure(charge_of(record)), sql_text(judged->verdict),
			   judged->score < 0 ? sql_text(NULL) : sql_real(judged->score), sql_measure(judged->passed),
			   sql_measure(judged->total), sql_text(record->keeping), sql_text(record->id),
			   status_before(record)),
		NULL, NULL, err);

	return changed > 0 && record->kept && kept_insert(sql, record->account, record->id, record->kept, err) < 0
		       ? -1
		       : changed;
}

static int update(struct sql *sql, void *record, struct error *err)
{
	return execution_update(sql, record, err);
}

int execution_finish(struct store *store, const struct execution_record *record, struct error *err)
{
	return store_write(store, update, (void *)record, err) < 0 ? -1 : 0;
}

int execution_insert_ended(struct sql *sql, const struct execution_record *record, struct error *err)
{
	return execution_insert(sql, record, err) < 0 ? -1 : execution_update(sql, record, err);
}

struct unrun {
	int64_t submission;
	const struct execution_record *records;
	int64_t count;
};

static int insert_ended(struct sql *sql, void *context, struct error *err)
{
	const struct unrun *unrun = context;
	int admission = billing_admit_free(sql, unrun->records->account, unrun->count, err);

	for (int64_t i = 0; admission == ADMITTED && i < unrun->count; i++) {
		const struct execution_record *record = &unrun->records[i];

		if (execution_insert_ended(sql, record, err) < 0 ||
		    (unrun->submission &&
		     sql_run(sql, "INSERT INTO turn_records VALUES (?, ?)",
			     SQL_VALUES(sql_int(unrun->submission), sql_text(record->id)), NULL, NULL, err) < 0))
			return -1;
	}
	return admission;
}

int execution_add_unrun(struct store *store, int64_t submission, const struct execution_record *records, size_t count,
			struct error *err)
{
	return store_write(store, insert_ended, &(struct unrun){submission, records, (int64_t)count}, err);
}

struct listing {
	execution_fn *each;
	void *context;
};

static void list_record(sqlite3_stmt *row, void *context)
{
	const struct listing *listing = context;
	struct execution_record record = {
		.id = sql_column_text(row, 0),
		.route = sql_column_text(row, 1),
		.language = sql_column_text(row, 2),
		.status = sql_column_text(row, 3),
		.reason = sql_column_text(row, 4),
		.cleanup_status = sql_column_text(row, 5),
		.account = sqlite3_column_int64(row, 6),
		.key_id = sqlite3_column_int64(row, 7),
		.created_us = sqlite3_column_int64(row, 8),
		.time_us = sql_column_measure(row, 9),
		.cpu_us = sql_column_measure(row, 10),
		.queue_us = sql_column_measure(row, 11),
		.memory_kb = sql_column_measure(row, 12),
		.charge_micros = sql_column_measure(row, 13),
		.gib_us = sql_column_measure(row, 14),
		.episode = sql_column_text(row, 15),
		.subject = {sql_column_text(row, 16), sql_column_text(row, 17), sql_column_text(row, 18),
			    sql_column_text(row, 19), sql_column_text(row, 25), sql_column_text(row, 26)},
		.judgement = {sql_column_text(row, 20), sql_column_score(row, 21), sql_column_measure(row, 22),
			      sql_column_measure(row, 23)},
		.keeping = sql_column_text(row, 24),
	};

	listing->each(&record, listing->context);
}

int execution_list(struct sql *sql, int64_t account, const char *before, int64_t skipped, int64_t limit,
		   execution_fn *each, void *context, struct error *err)
{
	return sql_run(sql,
		       "SELECT " COLUMNS " FROM executions INDEXED BY executions_by_account WHERE account = ? AND "
		       "id < ? ORDER BY id DESC LIMIT ? OFFSET ?",
		       SQL_VALUES(sql_int(account), sql_text(before), sql_int(limit), sql_int(skipped)), list_record,
		       &(struct listing){each, context}, err);
}

int execution_get(struct store *store, int64_t account, const char *id, execution_fn *each, void *context,
		  struct error *err)
{
	return store_query(store, "SELECT " COLUMNS " FROM executions WHERE id = ? AND account = ?",
			   SQL_VALUES(sql_text(id), sql_int(account)), list_record, &(struct listing){each, context},
			   err);
}

int execution_list_lasting(struct store *store, int64_t account, const char *route, execution_fn *each, void *context,
			   struct error *err)
{
	return store_query(store,
			   "SELECT " COLUMNS " FROM executions INDEXED BY executions_open WHERE " OPEN
			   " AND status <> 'running' AND account = ? AND route = ? ORDER BY id DESC",
			   SQL_VALUES(sql_int(account), sql_text(route)), list_record, &(struct listing){each, context},
			   err);
}

static void read_counts(sqlite3_stmt *row, void *counts)
{
	*(struct unclean_counts *)counts =
		(struct unclean_counts){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
}

int execution_count_unclean(struct store *store, const char *route, struct unclean_counts *counts, struct error *err)
{
	return store_query(store,
			   "SELECT total(route = ?1), total(route <> ?1) FROM executions INDEXED BY executions_open "
			   "WHERE " OPEN " AND status <> 'running'",
			   SQL_VALUES(sql_text(route)), read_counts, counts, err);
}

int execution_end_orphans(struct store *store, struct error *err)
{
	return owners_repair(store,
			     "SELECT DISTINCT owner FROM executions INDEXED BY executions_open WHERE " OPEN
			     " AND status = 'running'",
			     "UPDATE executions INDEXED BY executions_open SET status = 'sandbox_error', "
			     "charge_micros = iif(price_execution IS NULL, NULL, 0), "
			     "finished_us = ?2 WHERE " OPEN " AND status = 'running' AND owner = ?1",
			     err);
}

static void copy_id(sqlite3_stmt *row, void *context)
{
	char(**next)[EXECUTION_ID_SIZE] = context;

	snprintf(*(*next)++, EXECUTION_ID_SIZE, "%s", sql_column_text(row, 0));
}

int execution_list_unclean(struct store *store, char (*ids)[EXECUTION_ID_SIZE], size_t limit, struct error *err)
{
	return store_query(store,
			   "SELECT id FROM executions INDEXED BY executions_open WHERE " OPEN
			   " AND status <> 'running' ORDER BY id DESC LIMIT ?",
			   SQL_VALUES(sql_int((int64_t)limit)), copy_id, &ids, err);
}

int execution_mark_clean(struct store *store, const char *id, struct error *err)
{
	return store_execute(store,
			     "UPDATE executions SET cleanup_status = 'done' WHERE id = ? AND status <> 'running'",
			     SQL_VALUES(sql_text(id)), err);
}

int execution_charge_idle(struct store *store, const char *id, int64_t gib_us, int64_t price, int64_t *payer,
			  struct error *err)
{
	int64_t micros = prices_apply(&(struct prices){.gib_second = price}, 0, gib_us);

	return store_change(
		store,
		"UPDATE executions SET idle_gib_us = ?2, idle_micros = ?3, idle_price = ?4 WHERE id = ?1 AND "
		"status = 'completed' AND coalesce(idle_micros, 0) < ?3 RETURNING account",
		SQL_VALUES(sql_text(id), sql_int(gib_us), sql_int(micros), sql_int(price)), sql_row_integer, payer,
		err);
}
