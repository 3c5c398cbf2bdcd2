#include "store/origins.h"

#include "store/sql.h"

int origins_find(struct store *store, int64_t account, const char *origin, struct error *err)
{
	int64_t listing = ORIGIN_NO_LIST;

	return store_query(store,
			   "SELECT coalesce(max(iif(origin = ?, ?, ?)), ?) FROM account_origins WHERE account = ?",
			   SQL_VALUES(sql_text(origin), sql_int(ORIGIN_LISTED), sql_int(ORIGIN_UNLISTED),
				      sql_int(ORIGIN_NO_LIST), sql_int(account)),
			   sql_row_integer, &listing, err) < 0
		       ? -1
		       : (int)listing;
}

int origins_find_anywhere(struct store *store, const char *origin, struct error *err)
{
	return store_query(store,
			   "SELECT 1 FROM account_origins o JOIN accounts a ON a.id = o.account "
			   "WHERE o.origin = ? AND NOT a.disabled LIMIT 1",
			   SQL_VALUES(sql_text(origin)), NULL, NULL, err);
}

static void append_word(sqlite3_stmt *row, void *words)
{
	buffer_printf(words, "%s ", sql_column_text(row, 0));
}

int origins_list(struct store *store, int64_t account, struct buffer *words, struct error *err)
{
	return store_query(store, "SELECT origin FROM account_origins WHERE account = ? ORDER BY rowid",
			   SQL_VALUES(sql_int(account)), append_word, words, err);
}

static int replace(struct sql *sql, struct account_change *change, struct error *err)
{
	struct bytes rest = *(const struct bytes *)change->context, origin;
	int status = sql_run(sql, "DELETE FROM account_origins WHERE account = ?", SQL_VALUES(sql_int(change->account)),
			     NULL, NULL, err);

	while (status >= 0 && bytes_next_word(&rest, &origin))
		status = sql_run(sql, "INSERT OR IGNORE INTO account_origins (account, origin) VALUES (?, lower(?))",
				 SQL_VALUES(sql_int(change->account), (struct sql_value){SQLITE_TEXT, .bytes = origin}),
				 NULL, NULL, err);
	return status;
}

int origins_replace(struct store *store, const struct actor *actor, int64_t account, struct bytes words,
		    struct error *err)
{
	static const char values[] = "SELECT json_object('allowed_origins', json_group_array(origin)) "
				     "FROM (SELECT origin FROM account_origins WHERE account = ?1 ORDER BY rowid)";
	struct account_change change = {actor,   ACTION_SETTINGS_CHANGE, account, NULL, values,
					replace, .context = &words};

	return changes_commit(store, &change, err);
}
