#include "store/callbacks.h"

#include "core/base/clock.h"
#include "store/owners.h"

#include <sodium.h>
#include <stdio.h>

#define INSERT_SECRET "INSERT INTO callback_secrets (account, secret, created_us) VALUES (?1, ?2, ?3) "

int callback_insert(struct sql *sql, const char *subject, int64_t account, const struct callback_target *target,
		    struct error *err)
{
	if (!target->url.size)
		return 0;
	return sql_run(
		sql,
		"INSERT INTO callbacks (subject, account, url, receiver, status) "
		"VALUES (?, ?, CAST(? AS TEXT), ?, 'pending')",
		SQL_VALUES(sql_text(subject), sql_int(account), sql_blob(target->url), sql_int(target->receiver)), NULL,
		NULL, err);
}

static void take_state(sqlite3_stmt *row, void *context)
{
	struct callback_state *state = context;

	snprintf(state->status, sizeof state->status, "%s", sql_column_text(row, 0));
	state->tries = sqlite3_column_int64(row, 1);
	snprintf(state->message, sizeof state->message, "%s", sql_column_text(row, 2) ?: "");
}

int callback_state(struct store *store, const char *subject, struct callback_state *state, struct error *err)
{
	return store_query(store, "SELECT status, tries, message FROM callbacks WHERE subject = ?",
			   SQL_VALUES(sql_text(subject)), take_state, state, err);
}

static void list_due(sqlite3_stmt *row, void *receivers)
{
	struct due_receiver due = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};

	buffer_append(receivers, &due, sizeof due);
}

int callback_list_due(struct store *store, int64_t most, struct buffer *receivers, struct error *err)
{
	/* It hops from account to account in the index, so its cost does not grow with what is waiting. */
	return store_query(
		store,
		"WITH RECURSIVE owed (id) AS (SELECT min(account) FROM receivers UNION ALL "
		"SELECT (SELECT min(account) FROM receivers WHERE account > id) FROM owed WHERE id NOT NULL) "
		"SELECT account, receiver FROM owed CROSS JOIN receivers WHERE account = id AND receiver IN "
		"(SELECT receiver FROM receivers INDEXED BY receivers_due WHERE account = id AND due_us <= ? "
		"ORDER BY due_us LIMIT ?)",
		SQL_VALUES(sql_int(clock_unix_us()), sql_int(most)), list_due, receivers, err);
}

static void take_try(sqlite3_stmt *row, void *context)
{
	struct callback_try *try = context;

	take_state(row, &try->state);
	snprintf(try->subject, sizeof try->subject, "%s", sql_column_text(row, 3));
	snprintf(try->url, sizeof try->url, "%s", sql_column_text(row, 4));
}

int callback_start(struct store *store, const struct due_receiver *due, struct callback_try *try, struct error *err)
{
	return store_change(
		store,
		"UPDATE callbacks SET due_us = NULL, owner = ?, tries = tries + 1 WHERE subject = "
		"(SELECT subject FROM callbacks INDEXED BY callbacks_due WHERE account = ? AND receiver = ? "
		"AND due_us <= ? ORDER BY due_us LIMIT 1) RETURNING status, tries, message, subject, url",
		SQL_VALUES(sql_int(store_owner(store)), sql_int(due->account), sql_int(due->receiver),
			   sql_int(clock_unix_us())),
		take_try, try, err);
}

int callback_finish(struct store *store, const struct callback_try *try, struct error *err)
{
	return store_execute(store,
			     "UPDATE callbacks SET owner = NULL, status = ?1, tries = ?2, message = nullif(?3, ''), "
			     "due_us = iif(?1 = 'pending', ?4, NULL), url = iif(?1 = 'pending', url, NULL) "
			     "WHERE subject = ?5",
			     SQL_VALUES(sql_text(try->state.status), sql_int(try->state.tries),
					sql_text(try->state.message), sql_int(try->next_us), sql_text(try->subject)),
			     err);
}

int callback_recover_lost(struct store *store, struct error *err)
{
	return owners_repair(store, "SELECT DISTINCT owner FROM callbacks WHERE owner IS NOT NULL",
			     "UPDATE callbacks SET owner = NULL, due_us = ?2 WHERE owner = ?1", err);
}

static void copy_secret(struct bytes stored, unsigned char secret[CALLBACK_SECRET_BYTES])
{
	memset(secret, 0, CALLBACK_SECRET_BYTES);
	memcpy(secret, stored.data, stored.size < CALLBACK_SECRET_BYTES ? stored.size : CALLBACK_SECRET_BYTES);
}

static void take_secrets(sqlite3_stmt *row, void *context)
{
	struct callback_secrets *secrets = context;
	int64_t until_us = sql_column_measure(row, 3);

	copy_secret(sql_column_bytes(row, 0), secrets->current);
	copy_secret(sql_column_bytes(row, 1), secrets->previous);
	secrets->created_us = sqlite3_column_int64(row, 2);
	secrets->previous_until_us = until_us > clock_unix_us() ? until_us : -1;
}

static int read_secrets(struct store *store, int64_t account, struct callback_secrets *secrets, struct error *err)
{
	return store_query(
		store, "SELECT secret, previous, created_us, previous_until_us FROM callback_secrets WHERE account = ?",
		SQL_VALUES(sql_int(account)), take_secrets, secrets, err);
}

static struct sql_value new_secret(char secret[CALLBACK_SECRET_BYTES])
{
	randombytes_buf(secret, CALLBACK_SECRET_BYTES);
	return sql_blob((struct bytes){secret, CALLBACK_SECRET_BYTES});
}

int callback_secrets(struct store *store, int64_t account, struct callback_secrets *secrets, struct error *err)
{
	char secret[CALLBACK_SECRET_BYTES];
	int found = read_secrets(store, account, secrets, err);

	if (found != 0)
		return found;
	if (store_execute(store, INSERT_SECRET "ON CONFLICT DO NOTHING",
			  SQL_VALUES(sql_int(account), new_secret(secret), sql_int(clock_unix_us())), err) < 0)
		return -1;
	return read_secrets(store, account, secrets, err);
}

static int rotate(struct sql *sql, struct account_change *change, struct error *err)
{
	const int64_t *overlap_us = change->context;
	char secret[CALLBACK_SECRET_BYTES];

	return sql_run(sql,
		       INSERT_SECRET "ON CONFLICT (account) DO UPDATE SET previous = iif(?4, secret, NULL), "
				     "previous_until_us = iif(?4, ?3 + ?4, NULL), secret = ?2, created_us = ?3",
		       SQL_VALUES(sql_int(change->account), new_secret(secret), sql_int(clock_unix_us()),
				  sql_int(*overlap_us)),
		       NULL, NULL, err);
}

int callback_rotate_secret(struct store *store, const struct actor *actor, int64_t account, int64_t overlap_us,
			   struct error *err)
{
	static const char values[] =
		"SELECT json_object('previous_expires_at', strftime('%Y-%m-%dT%H:%M:%SZ', previous_until_us / 1000000, "
		"'unixepoch')) FROM callback_secrets WHERE account = ?1";
	struct account_change change = {actor,  ACTION_SECRET_ROTATE,  account, NULL, values,
					rotate, .context = &overlap_us};

	return changes_commit(store, &change, err);
}
