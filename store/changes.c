#include "store/changes.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "store/sql.h"

#define LOCAL_ID "1" /* of the account that serves requests without a key */
#define COUNT_ADMINS                                                                                                   \
	"SELECT count(*) FROM keys k JOIN accounts a ON a.id = k.account "                                             \
	"WHERE k.scope = 'admin' AND k.revoked_us IS NULL AND NOT a.disabled"
/* The members of one object that the other does not have with the same value. */
#define DIFFERING(one, other)                                                                                          \
	"(SELECT json_group_object(key, json(iif(type IN ('true', 'false'), type, json_quote(value)))) "               \
	"FROM json_each(" one ") WHERE " other " IS NULL OR value IS NOT json_extract(" other ", '$.' || key))"
#define SELECT_CHANGES(condition)                                                                                      \
	"SELECT c.id, c.created_us, iif(actor_user IS NULL, b.name, NULL) by_account, "                                \
	"k.prefix, actor_user, actor_sudo_user, action, a.name, key, note, before, after FROM changes c "              \
	"CROSS JOIN accounts a ON a.id = c.account LEFT JOIN keys k ON k.id = actor_key "                              \
	"LEFT JOIN accounts b ON b.id = coalesce(k.account, " LOCAL_ID ") WHERE " condition                            \
	" AND c.id < ?2 AND (?3 IS NULL OR action = ?3) "                                                              \
	"AND (?4 IS NULL OR ?4 IN (by_account, k.prefix, actor_user, actor_sudo_user)) "                               \
	"AND (?5 IS NULL OR c.created_us >= strftime('%s', ?5) * 1000000) "                                            \
	"AND (?6 IS NULL OR c.created_us < (strftime('%s', ?6) + 86400) * 1000000) ORDER BY c.id DESC LIMIT ?7"

const char *const action_names[ACTION_COUNT] = {
	[ACTION_ACCOUNT_CREATE] = "account.create",
	[ACTION_ACCOUNT_CHANGE] = "account.change",
	[ACTION_ACCOUNT_CREDIT] = "account.credit",
	[ACTION_KEY_CREATE] = "key.create",
	[ACTION_KEY_REVOKE] = "key.revoke",
	[ACTION_SETTINGS_CHANGE] = "settings.change",
	[ACTION_SECRET_ROTATE] = "callback_secret.rotate",
};

static bool is_repeatable(const struct account_change *change)
{
	return change->idempotency && change->idempotency->key.size;
}

static int find_replay(struct sql *sql, const struct account_change *change, struct error *err)
{
	int64_t replay = REPLAY_NONE;

	if (is_repeatable(change) &&
	    sql_run(sql, "SELECT iif(request_hash = ?, ?, ?) FROM changes WHERE account = ? AND idempotency_key = ?",
		    SQL_VALUES(sql_blob(idempotency_hash(change->idempotency)), sql_int(REPLAY_SAME),
			       sql_int(REPLAY_DIFFERENT), sql_int(change->account), sql_blob(change->idempotency->key)),
		    sql_row_integer, &replay, err) < 0)
		return -1;
	return (int)replay;
}

struct state {
	struct buffer values;
	int64_t admins;
};

static void state_free(struct state *state)
{
	buffer_free(&state->values);
}

static int read_state(struct sql *sql, const struct account_change *change, struct state *state, struct error *err)
{
	const struct sql_value values[] = {
		sql_int(change->account), change->key ? sql_text(change->key) : (struct sql_value){0}, {0}};

	if (sql_run(sql, change->values, values, sql_row_append, &state->values, err) < 0 ||
	    sql_run(sql, COUNT_ADMINS, NULL, sql_row_integer, &state->admins, err) < 0)
		return -1;
	return state->values.failed ? error_set(err, ENOMEM, "log a change") : 0;
}

static int add_entry(struct sql *sql, const struct account_change *change, const char *before, const char *after,
		     struct error *err)
{
	const struct actor *actor = change->actor;
	const struct sql_value none = sql_text(NULL);

	return sql_run(sql,
		       "INSERT INTO changes (before, after, created_us, actor_key, actor_user, actor_sudo_user, "
		       "action, account, "
		       "key, note, idempotency_key, request_hash) "
		       "VALUES (iif(?1 IS NULL, NULL, " DIFFERING("?1", "?2") "), " DIFFERING(
			       "?2", "?1") ", ?3, nullif(?4, 0), ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
		       SQL_VALUES(sql_text(before), sql_text(after), sql_int(clock_unix_us()), sql_int(actor->key_id),
				  sql_text(actor->user), sql_text(actor->sudo_user),
				  sql_text(action_names[change->action]), sql_int(change->account),
				  sql_text(change->key), sql_text(change->note),
				  is_repeatable(change) ? sql_blob(change->idempotency->key) : none,
				  is_repeatable(change) ? sql_blob(idempotency_hash(change->idempotency)) : none),
		       NULL, NULL, err);
}

int changes_make(struct sql *sql, struct account_change *change, struct error *err)
{
	__attribute__((cleanup(state_free))) struct state before = {0}, after = {0};
	/* These act even when no value that may be shown differs. */
	bool always = change->action == ACTION_ACCOUNT_CREDIT || change->action == ACTION_SECRET_ROTATE;
	int replay = find_replay(sql, change, err);

	if (replay != REPLAY_NONE)
		return replay;
	if (read_state(sql, change, &before, err) < 0 || change->write(sql, change, err) < 0 ||
	    read_state(sql, change, &after, err) < 0)
		return -1;
	if (before.admins && !after.admins && !change->actor->may_lock_out) {
		error_set(err, 0, "This would leave no admin key that works");
		return error_coded(err, EDEADLK);
	}
	if (!always && bytes_equal(buffer_bytes(&before.values), buffer_bytes(&after.values)))
		return REPLAY_NONE;
	return add_entry(sql, change, before.values.data, after.values.data, err) < 0 ? -1 : REPLAY_NONE;
}

static int make(struct sql *sql, void *change, struct error *err)
{
	return changes_make(sql, change, err);
}

int changes_commit(struct store *store, struct account_change *change, struct error *err)
{
	return store_write(store, make, change, err);
}

int64_t changes_count_admins(struct store *store, struct error *err)
{
	int64_t count = 0;

	return store_query(store, COUNT_ADMINS, NULL, sql_row_integer, &count, err) < 0 ? -1 : count;
}

struct listing {
	change_fn *each;
	void *context;
};

static void list_entry(sqlite3_stmt *row, void *context)
{
	const struct listing *listing = context;
	struct change_entry entry = {
		.id = sqlite3_column_int64(row, 0),
		.created_us = sqlite3_column_int64(row, 1),
		.actor_account = sql_column_text(row, 2),
		.actor_key = sql_column_text(row, 3),
		.actor_user = sql_column_text(row, 4),
		.actor_sudo_user = sql_column_text(row, 5),
		.action = sql_column_text(row, 6),
		.account = sql_column_text(row, 7),
		.key = sql_column_text(row, 8),
		.note = sql_column_text(row, 9),
		.before = sql_column_bytes(row, 10),
		.after = sql_column_bytes(row, 11),
	};

	listing->each(&entry, listing->context);
}

int changes_list(struct store *store, const struct change_query *query, change_fn *each, void *context,
		 struct error *err)
{
	return store_query(store,
			   query->account ? SELECT_CHANGES("c.account = (SELECT id FROM accounts WHERE name = ?1)")
					  : SELECT_CHANGES("?1 IS NULL"),
			   SQL_VALUES(sql_text(query->account), sql_int(query->before_id), sql_text(query->action),
				      sql_text(query->actor), sql_text(query->from), sql_text(query->to),
				      sql_int(query->limit)),
			   list_entry, &(struct listing){each, context}, err);
}
