#include "store/kept.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "store/sql.h"

/* What a row counts for besides its text. */
#define ROW_BYTES 128
/* Freeing a text takes time in proportion to its size, so a batch is bounded in bytes too. */
#define BATCH_RUNS 256
#define BATCH_BYTES (16 * MIB)
/* A full account makes this much room beyond its need, so that few of its runs pay for an eviction. */
#define SLACK_BYTES ((int64_t)64 * 1024)

#define PAST_EVERY_ID "~"
#define CANDIDATE "SELECT number, account, (SELECT kept_bytes FROM accounts WHERE id = account) "
#define OLDEST_OF_ACCOUNT CANDIDATE "FROM kept_runs WHERE account = ? AND execution <= ? ORDER BY execution LIMIT 1"
#define OLDEST_OF_ALL CANDIDATE "FROM kept_runs WHERE number = (SELECT min(number) FROM kept_runs) AND kept_us < ?"

struct removal {
	const char *next; /* finds the next candidate, with `values` */
	const struct sql_value *values;
	const char *why;
	int64_t enough_bytes; /* it ends once the account has no more than this */
};

struct candidate {
	int64_t number, account, account_bytes;
};

static void take_candidate(sqlite3_stmt *row, void *context)
{
	struct candidate *candidate = context;

	candidate->number = sqlite3_column_int64(row, 0);
	candidate->account = sqlite3_column_int64(row, 1);
	candidate->account_bytes = sqlite3_column_int64(row, 2);
}

static int remove_one(struct sql *sql, int64_t number, const char *why, struct error *err)
{
	if (sql_run(sql,
		    "UPDATE executions SET keeping = ? WHERE id = (SELECT execution FROM kept_runs WHERE number = ?)",
		    SQL_VALUES(sql_text(why), sql_int(number)), NULL, NULL, err) < 0)
		return -1;
	return sql_run(sql, "DELETE FROM kept_runs WHERE number = ?", SQL_VALUES(sql_int(number)), NULL, NULL, err);
}

static int count_bytes(struct sql *sql, int64_t account, int64_t *bytes, struct error *err)
{
	return sql_run(sql, "SELECT kept_bytes FROM accounts WHERE id = ?", SQL_VALUES(sql_int(account)),
		       sql_row_integer, bytes, err);
}

static int remove_batch(struct sql *sql, void *context, struct error *err)
{
	const struct removal *removal = context;
	int64_t freed_bytes = 0, left_bytes = 0;
	int count = 0;

	for (struct candidate run; count < BATCH_RUNS && freed_bytes < BATCH_BYTES; count++) {
		int found = sql_run(sql, removal->next, removal->values, take_candidate, &run, err);

		if (found <= 0 || run.account_bytes <= removal->enough_bytes)
			return found < 0 ? -1 : count;
		if (remove_one(sql, run.number, removal->why, err) < 0 ||
		    count_bytes(sql, run.account, &left_bytes, err) < 0)
			return -1;
		freed_bytes += run.account_bytes - left_bytes;
	}
	return count;
}

static int link_part(struct sql *sql, int64_t account, int64_t run, size_t position, const struct kept_part *part,
		     struct error *err)
{
	int64_t number = 0;

	if (sql_run(sql, "SELECT number FROM kept_parts WHERE account = ? AND digest = ?",
		    SQL_VALUES(sql_int(account), sql_blob(part->digest)), sql_row_integer, &number, err) < 0 ||
	    (!number && sql_run(sql, "INSERT INTO kept_parts (account, digest, bytes, text) VALUES (?, ?, ?, ?)",
				SQL_VALUES(sql_int(account), sql_blob(part->digest),
					   sql_int(ROW_BYTES + (int64_t)part->text.size), sql_blob(part->text)),
				NULL, NULL, err) < 0))
		return -1;
	return sql_run(sql, "INSERT INTO kept_links VALUES (?, ?, ?)",
		       SQL_VALUES(sql_int(run), sql_int((int64_t)position), sql_int(number ?: sql_last_id(sql))), NULL,
		       NULL, err);
}

int kept_insert(struct sql *sql, int64_t account, const char *id, const struct kept_run *run, struct error *err)
{
	int64_t bytes = 0;

	if (sql_run(sql, "INSERT INTO kept_runs (account, execution, kept_us, bytes, text) VALUES (?, ?, ?, ?, ?)",
		    SQL_VALUES(sql_int(account), sql_text(id), sql_int(clock_unix_us()),
			       sql_int(ROW_BYTES + (int64_t)run->text.size), sql_blob(run->text)),
		    NULL, NULL, err) < 0)
		return -1;
	int64_t number = sql_last_id(sql);

	for (size_t i = 0; i < run->part_count; i++)
		if (link_part(sql, account, number, i, &run->parts[i], err) < 0)
			return -1;
	if (count_bytes(sql, account, &bytes, err) < 0)
		return -1;
	if (bytes <= run->quota_bytes)
		return 0;
	return remove_batch(sql,
			    &(struct removal){OLDEST_OF_ACCOUNT, SQL_VALUES(sql_int(account), sql_text(PAST_EVERY_ID)),
					      KEEPING_EVICTED, run->quota_bytes - SLACK_BYTES},
			    err);
}

struct named {
	int64_t account;
	const char *id;
	const struct kept_run *run;
	struct buffer *text;
};

static int add(struct sql *sql, void *context, struct error *err)
{
	const struct named *named = context;

	if (sql_run(sql, "UPDATE executions SET keeping = '" KEEPING_KEPT "' WHERE id = ?",
		    SQL_VALUES(sql_text(named->id)), NULL, NULL, err) < 0)
		return -1;
	return kept_insert(sql, named->account, named->id, named->run, err);
}

int kept_add(struct store *store, int64_t account, const char *id, const struct kept_run *run, struct error *err)
{
	return store_write(store, add, &(struct named){account, id, run, NULL}, err);
}

struct joining {
	const char *rest; /* of the run's own text */
	struct buffer *whole;
};

static void copy_until_hole(struct joining *joining)
{
	size_t size = strcspn(joining->rest, KEPT_HOLE);

	buffer_append(joining->whole, joining->rest, size);
	joining->rest += size + (joining->rest[size] != '\0');
}

static void fill_hole(sqlite3_stmt *row, void *context)
{
	struct joining *joining = context;

	copy_until_hole(joining);
	sql_row_append(row, joining->whole);
}

static int join(struct sql *sql, void *context, struct error *err)
{
	const struct named *named = context;
	const struct sql_value *values = SQL_VALUES(sql_int(named->account), sql_text(named->id));
	auto_buffer struct buffer own = {0};
	int found = sql_run(sql, "SELECT text FROM kept_runs WHERE account = ? AND execution = ?", values,
			    sql_row_append, &own, err);
	struct joining joining = {buffer_bytes(&own).data, named->text};

	if (found <= 0)
		return found;
	if (sql_run(sql,
		    "SELECT p.text FROM kept_links l JOIN kept_parts p ON p.number = l.part WHERE l.run = "
		    "(SELECT number FROM kept_runs WHERE account = ? AND execution = ?) ORDER BY l.position",
		    values, fill_hole, &joining, err) < 0)
		return -1;
	copy_until_hole(&joining);
	named->text->failed |= own.failed;
	return 1;
}

int kept_read(struct store *store, int64_t account, const char *id, struct buffer *text, struct error *err)
{
	return store_read_apart(store, join, &(struct named){account, id, NULL, text}, err);
}

int kept_count_bytes(struct store *store, int64_t account, int64_t *bytes, struct error *err)
{
	return store_query(store, "SELECT kept_bytes FROM accounts WHERE id = ?", SQL_VALUES(sql_int(account)),
			   sql_row_integer, bytes, err);
}

/* It looks first, so that an idle service takes no write lock. */
static int remove_some(struct store *store, struct removal removal, struct error *err)
{
	int found = store_query(store, removal.next, removal.values, NULL, NULL, err);

	return found > 0 ? store_write(store, remove_batch, &removal, err) : found;
}

int kept_delete(struct store *store, int64_t account, const char *id, struct error *err)
{
	return remove_some(store,
			   (struct removal){CANDIDATE "FROM kept_runs WHERE account = ? AND execution = ?",
					    SQL_VALUES(sql_int(account), sql_text(id)), KEEPING_DELETED, 0},
			   err);
}

int kept_delete_until(struct store *store, int64_t account, const char *last_id, struct error *err)
{
	return remove_some(store,
			   (struct removal){OLDEST_OF_ACCOUNT, SQL_VALUES(sql_int(account), sql_text(last_id)),
					    KEEPING_DELETED, 0},
			   err);
}

int kept_expire(struct store *store, int64_t before_unix_us, struct error *err)
{
	return remove_some(
		store, (struct removal){OLDEST_OF_ALL, SQL_VALUES(sql_int(before_unix_us)), KEEPING_EXPIRED, 0}, err);
}

int kept_trim(struct store *store, int64_t quota_bytes, struct error *err)
{
	int64_t account = 0;
	int found = store_query(store, "SELECT id FROM accounts WHERE kept_bytes > ? LIMIT 1",
				SQL_VALUES(sql_int(quota_bytes)), sql_row_integer, &account, err);

	if (found <= 0)
		return found;
	return remove_some(store,
			   (struct removal){OLDEST_OF_ACCOUNT, SQL_VALUES(sql_int(account), sql_text(PAST_EVERY_ID)),
					    KEEPING_EVICTED, quota_bytes},
			   err);
}
