#include "store/spans.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "store/block.h"
#include "store/sql.h"

#include <stdio.h>

/* Less than a block: a tail keeps its newest records, which may still run, and a span has room for late ones. */
#define SPAN_RECORDS 3072
/* A search reads an account's stale spans from the table, so there may be only a few. But retention and the removal of
 * kept runs each change one span all the time, and sealing those again at once would be in vain. */
#define MOST_STALE 3
#define MOST_CHANGES 1024

struct sealing {
	int64_t span, version;
	struct id_range range;
	struct block *block;
};

static void read_span(sqlite3_stmt *row, void *context)
{
	struct sealing *sealing = context;

	sealing->span = sqlite3_column_int64(row, 0);
	sealing->range.account = sqlite3_column_int64(row, 1);
	snprintf(sealing->range.end, sizeof sealing->range.end, "%s", sql_column_text(row, 2));
}

/* Makes a span of the oldest records before range->end, if they would fill a block. Returns how many it made. */
static int cut(struct sql *sql, struct id_range *range, struct error *err)
{
	if (block_find_start(sql, range, err) < 0)
		return -1;
	return sql_run(sql,
		       "WITH ids AS NOT MATERIALIZED (SELECT id FROM executions INDEXED BY executions_by_account "
		       "WHERE account = ?1 AND id >= ?2 AND id < ?3) "
		       "INSERT INTO record_spans (account, end_id) "
		       "SELECT ?1, (SELECT id FROM ids ORDER BY id LIMIT 1 OFFSET ?4) "
		       "WHERE EXISTS (SELECT 1 FROM (SELECT id FROM ids LIMIT 1 OFFSET ?5))",
		       SQL_VALUES(sql_int(range->account), sql_text(range->start), sql_text(range->end),
				  sql_int(SPAN_RECORDS), sql_int(BLOCK_RECORDS - 1)),
		       NULL, NULL, err);
}

static int cut_tail(struct sql *sql, void *account, struct error *err)
{
	struct id_range range = {.account = *(int64_t *)account, .end = EXECUTION_ID_END};

	return cut(sql, &range, err)
		       ?: sql_run(sql, "DELETE FROM record_tails WHERE account = ?", SQL_VALUES(sql_int(range.account)),
				  NULL, NULL, err);
}

/* The version is read with the records, so whatever changes after that leaves the span stale. */
static int read_records(struct sql *sql, void *context, struct error *err)
{
	struct sealing *sealing = context;

	if (sql_run(sql, "SELECT version FROM record_spans WHERE id = ?", SQL_VALUES(sql_int(sealing->span)),
		    sql_row_integer, &sealing->version, err) < 0 ||
	    block_find_start(sql, &sealing->range, err) < 0)
		return -1;
	sealing->block = block_read(sql, &sealing->range, NULL, err);
	return sealing->block ? 0 : -1;
}

/* What is left of the span has changed, by losing records. */
static int split(struct sql *sql, void *context, struct error *err)
{
	struct sealing *sealing = context;
	int made = cut(sql, &sealing->range, err);

	return made <= 0 ? made
			 : sql_run(sql, "UPDATE record_spans SET version = version + 1, stale_since = 0 WHERE id = ?",
				   SQL_VALUES(sql_int(sealing->span)), NULL, NULL, err);
}

static int write_columns(struct sql *sql, const struct sealing *sealing, struct error *err)
{
	const struct dictionary *names = &sealing->block->names;

	if (sql_run(sql, "DELETE FROM record_columns WHERE span = ?", SQL_VALUES(sql_int(sealing->span)), NULL, NULL,
		    err) < 0)
		return -1;
	for (uint32_t number = 1; number <= names->count; number++) {
		const char *name = dictionary_word(names, number).data;
		auto_buffer struct buffer stored = {0};

		block_encode(sealing->block, name, &stored);
		if (stored.failed)
			return error_set(err, ENOMEM, "index records");
		if (stored.size &&
		    sql_run(sql, "INSERT INTO record_columns VALUES (?, ?, ?)",
			    SQL_VALUES(sql_int(sealing->span), sql_text(name), sql_blob(buffer_bytes(&stored))), NULL,
			    NULL, err) < 0)
			return -1;
	}
	return 0;
}

static int seal(struct sql *sql, void *context, struct error *err)
{
	const struct sealing *sealing = context;
	const struct block_facts *facts = &sealing->block->facts;

	if (!facts->count)
		return sql_run(sql, "DELETE FROM record_spans WHERE id = ? AND version = ?",
			       SQL_VALUES(sql_int(sealing->span), sql_int(sealing->version)), NULL, NULL, err);
	int found =
		sql_run(sql,
			"UPDATE record_spans SET sealed_version = ?2, stale_since = iif(version = ?2, NULL, "
			"CAST(strftime('%s') AS INTEGER)), records = ?3, first_us = ?4, last_us = ?5, crowded = ?6 "
			"WHERE id = ?1",
			SQL_VALUES(sql_int(sealing->span), sql_int(sealing->version), sql_int((int64_t)facts->count),
				   sql_int(facts->first_us), sql_int(facts->last_us), sql_int(facts->crowded)),
			NULL, NULL, err);

	return found <= 0 ? found : write_columns(sql, sealing, err);
}

/* The reading, which is most of the work, does not hold the write lock. */
static int renew(struct store *store, struct sealing *sealing, struct error *err)
{
	if (store_read_apart(store, read_records, sealing, err) < 0)
		return -1;
	auto_block struct block *block = sealing->block;

	return store_write(store, block->facts.count == BLOCK_RECORDS ? split : seal, sealing, err);
}

int spans_advance(struct store *store, int64_t stale_before_unix_us, struct error *err)
{
	struct sealing sealing = {0};
	int64_t account = 0;
	/* At random, so that one account's years of records do not keep the others waiting. */
	int tails = store_query(store, "SELECT account FROM record_tails ORDER BY random() LIMIT 1", NULL,
				sql_row_integer, &account, err);

	if (tails < 0 || (tails && store_write(store, cut_tail, &account, err) < 0))
		return -1;
	int due = store_query(
		store,
		"SELECT id, account, end_id FROM (SELECT *, count(*) OVER (PARTITION BY account) stale "
		"FROM record_spans INDEXED BY record_spans_stale WHERE stale_since IS NOT NULL) "
		"WHERE stale_since < ? OR stale > ? OR version - sealed_version >= ? "
		"ORDER BY stale_since, id LIMIT 1",
		SQL_VALUES(sql_int(stale_before_unix_us / SECOND_US), sql_int(MOST_STALE), sql_int(MOST_CHANGES)),
		read_span, &sealing, err);

	if (due < 0 || (due && renew(store, &sealing, err) < 0))
		return -1;
	return tails || due;
}
