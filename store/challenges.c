#include "store/challenges.h"

#include "core/base/clock.h"
#include "store/sql.h"

#include <stdio.h>

int challenge_save(struct store *store, int64_t account, const char *name, struct bytes body, int64_t most,
		   struct error *err)
{
	return store_execute(
		store,
		"INSERT OR REPLACE INTO challenges (account, name, updated_us, body) SELECT ?1, ?2, ?3, ?4 "
		"WHERE (SELECT count(*) FROM challenges WHERE account = ?1 AND name <> ?2) < ?5",
		SQL_VALUES(sql_int(account), sql_text(name), sql_int(clock_unix_us()), sql_blob(body), sql_int(most)),
		err);
}

int challenge_remove(struct store *store, int64_t account, const char *name, struct error *err)
{
	return store_execute(store, "DELETE FROM challenges WHERE account = ? AND name = ?",
			     SQL_VALUES(sql_int(account), sql_text(name)), err);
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
