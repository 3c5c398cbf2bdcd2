#include "store/challenges.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "store/sql.h"

#include <stdio.h>

/* The time of its last change serves as its revision. */
static const char revision_query[] = "SELECT updated_us FROM challenges WHERE account = ? AND name = ?";

int challenge_revision(struct store *store, int64_t account, const char *name, int64_t *revision, struct error *err)
{
	return store_query(store, revision_query, SQL_VALUES(sql_int(account), sql_text(name)), sql_row_integer,
			   revision, err);
}

struct writing {
	const struct challenge_change *change;
	int64_t revision;
};

static int write_challenge(struct sql *sql, void *context, struct error *err)
{
	struct writing *writing = context;
	const struct challenge_change *change = writing->change;
	struct sql_value account = sql_int(change->account), name = sql_text(change->name);
	int64_t present = REVISION_NONE;

	if (sql_run(sql, revision_query, SQL_VALUES(account, name), sql_row_integer, &present, err) < 0)
		return -1;
	if (!present && !change->body.data)
		return CHALLENGE_MISSING;
	if (change->revision == REVISION_ANY ? !present
					     : change->revision != REVISION_UNASKED && change->revision != present)
		return CHALLENGE_CHANGED;
	if (!change->body.data)
		return sql_run(sql, "DELETE FROM challenges WHERE account = ? AND name = ?", SQL_VALUES(account, name),
			       NULL, NULL, err) < 0
			       ? -1
			       : CHALLENGE_DONE;
	writing->revision = max64(clock_unix_us(), present + 1);
	int saved = sql_run(
		sql,
		"INSERT OR REPLACE INTO challenges (account, name, updated_us, body) SELECT ?1, ?2, ?3, ?4 "
		"WHERE (SELECT count(*) FROM challenges WHERE account = ?1 AND name <> ?2) < ?5",
		SQL_VALUES(account, name, sql_int(writing->revision), sql_blob(change->body), sql_int(change->most)),
		NULL, NULL, err);

	return saved < 0 ? -1 : saved ? CHALLENGE_DONE : CHALLENGE_TOO_MANY;
}

int challenge_write(struct store *store, struct challenge_change *change, struct error *err)
{
	struct writing writing = {change, change->revision};
	int outcome = store_write(store, write_challenge, &writing, err);

	if (outcome == CHALLENGE_DONE)
		change->revision = writing.revision;
	return outcome;
}

int challenge_find(struct store *store, int64_t account, const char *name, struct buffer *body, struct error *err)
{
	return store_query(store, "SELECT body FROM challenges WHERE account = ? AND name = ?",
			   SQL_VALUES(sql_int(account), sql_text(name)), sql_row_append, body, err);
}

static void copy_name(sqlite3_stmt *row, void *name)
{
	snprintf(name, CHALLENGE_NAME_SIZE, "%s", sql_column_text(row, 0));
}

int challenge_next(struct store *store, int64_t account, char name[CHALLENGE_NAME_SIZE], struct error *err)
{
	char after[CHALLENGE_NAME_SIZE];

	memcpy(after, name, sizeof after);
	return store_query(store, "SELECT name FROM challenges WHERE account = ? AND name > ? ORDER BY name LIMIT 1",
			   SQL_VALUES(sql_int(account), sql_text(after)), copy_name, name, err);
}
