#include "store/accounts.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "store/sql.h"

#include <sodium.h>
#include <stdio.h>

#define KEY_RANDOM_BYTES 26
#define ACCOUNT_COLUMNS                                                                                                \
	"a.id, a.created_us, a.name, a.disabled, a.max_timeout_seconds, a.max_memory_mb, a.max_concurrency, "          \
	"a.max_batch_size, a.max_sessions, a.max_requests_per_minute, a.max_monthly_executions, "                      \
	"a.max_monthly_spend_micros, a.prepaid, a.allow_new_episodes, a.max_task_us, a.monthly_spend_limit_micros, "   \
	"a.isolation, a.max_storage_mb, a.keep"
#define ACCOUNT_COLUMN_COUNT 19
#define SELECT_ACCOUNT "SELECT " ACCOUNT_COLUMNS " FROM accounts a WHERE id = ?"
#define SELECT_KEYS                                                                                                    \
	"SELECT k.id, k.created_us, a.name, k.prefix, k.scope, k.revoked_us, k.name FROM keys k "                      \
	"JOIN accounts a ON a.id = k.account "

/* What the log of changes shows of each. */
#define LIMIT(name) "'" name "', nullif(" name ", 0), "
#define FLAG(name) "'" name "', " SQL_JSON_BOOLEAN(name) ", "
/* clang-format off */
static const char plan_values[] =
	"SELECT json_object(" FLAG("disabled") LIMIT("max_timeout_seconds") LIMIT("max_memory_mb")
	LIMIT("max_concurrency") LIMIT("max_batch_size") LIMIT("max_sessions") LIMIT("max_storage_mb")
	LIMIT("max_requests_per_minute") LIMIT("max_monthly_executions") LIMIT("max_monthly_spend_micros")
	FLAG("prepaid") "'isolation', isolation) FROM accounts WHERE id = ?1";
static const char settings_values[] =
	"SELECT json_object(" FLAG("allow_new_episodes") "'max_task_seconds', max_task_us / 1e6, "
	"'monthly_spend_limit_micros', monthly_spend_limit_micros, "
	"'keep', CASE keep WHEN 0 THEN 'none' WHEN 1 THEN 'failures' ELSE 'all' END) FROM accounts WHERE id = ?1";
static const char key_values[] =
	"SELECT json_object('name', name, 'scope', scope, 'revoked', " SQL_JSON_BOOLEAN("revoked_us IS NOT NULL") ") "
	"FROM keys WHERE account = ?1 AND prefix = ?2";
/* clang-format on */

static const char *const scope_names[] = {
	[SCOPE_NONE] = "none",         [SCOPE_RUN] = "run",     [SCOPE_FULL] = "full",
	[SCOPE_OPERATOR] = "operator", [SCOPE_ADMIN] = "admin",
};

const char *scope_name(enum scope scope)
{
	return scope_names[scope];
}

enum scope scope_parse(const char *name)
{
	for (enum scope scope = SCOPE_RUN; scope < COUNT(scope_names); scope++)
		if (strcmp(name, scope_names[scope]) == 0)
			return scope;
	return SCOPE_NONE;
}

/* A key is random and long, so a fast hash without salt is enough, and can be looked up. */
static struct sql_value hash_key(const char *key, unsigned char hash[crypto_generichash_BYTES])
{
	crypto_generichash(hash, crypto_generichash_BYTES, (const unsigned char *)key, strlen(key), NULL, 0);
	return sql_blob((struct bytes){(const char *)hash, crypto_generichash_BYTES});
}

struct new_key {
	struct key *key;
	const char *text;
	int64_t most;
};

static int insert_key(struct sql *sql, struct account_change *change, struct error *err)
{
	const struct new_key *new = change->context;
	unsigned char hash[crypto_generichash_BYTES];
	struct key *key = new->key;
	int64_t in_force = 0;

	if (sql_run(sql, "SELECT count(*) FROM keys WHERE account = ? AND revoked_us IS NULL",
		    SQL_VALUES(sql_int(change->account)), sql_row_integer, &in_force, err) < 0)
		return -1;
	if (in_force >= new->most) {
		error_set(err, 0, "An account has at most %lld keys in force; revoke one first", (long long)new->most);
		return error_coded(err, EDQUOT);
	}
	return sql_run(sql,
		       "INSERT INTO keys (account, hash, prefix, scope, created_us, name) "
		       "VALUES (?, ?, ?, ?, ?, nullif(?, '')) RETURNING id",
		       SQL_VALUES(sql_int(change->account), hash_key(new->text, hash), sql_text(key->prefix),
				  sql_text(scope_name(key->scope)), sql_int(key->created_us), sql_text(key->name)),
		       sql_row_integer, &key->id, err);
}

/* Makes up a key's text, and returns the change that stores it. */
static struct account_change draw_key(const struct actor *actor, int64_t account, struct new_key *new,
				      char text[KEY_TEXT_SIZE])
{
	unsigned char random[KEY_RANDOM_BYTES];
	char hex[2 * KEY_RANDOM_BYTES + 1];

	/* Hexadecimal, so that it needs no escaping as the password in a URL. */
	randombytes_buf(random, sizeof random);
	snprintf(text, KEY_TEXT_SIZE, KEY_START "%s", sodium_bin2hex(hex, sizeof hex, random, sizeof random));
	snprintf(new->key->prefix, sizeof new->key->prefix, "%.*s", KEY_PREFIX_LENGTH, text);
	new->key->created_us = clock_unix_us();
	new->key->revoked_us = -1;
	new->text = text;
	return (struct account_change){actor,      ACTION_KEY_CREATE, account,       new->key->prefix,
				       key_values, insert_key,        .context = new};
}

int key_issue(struct store *store, const struct actor *actor, int64_t account, int64_t most, struct key *key,
	      char text[KEY_TEXT_SIZE], struct error *err)
{
	struct new_key new = {key, .most = most};
	struct account_change change = draw_key(actor, account, &new, text);

	return changes_commit(store, &change, err);
}

static void read_account(sqlite3_stmt *row, void *context)
{
	struct account *account = context;

	*account = (struct account){
		.id = sqlite3_column_int64(row, 0),
		.created_us = sqlite3_column_int64(row, 1),
		.disabled = sqlite3_column_int(row, 3),
		.max_timeout_seconds = sqlite3_column_int64(row, 4),
		.max_memory_mb = sqlite3_column_int64(row, 5),
		.max_concurrency = sqlite3_column_int64(row, 6),
		.max_batch_size = sqlite3_column_int64(row, 7),
		.max_sessions = sqlite3_column_int64(row, 8),
		.max_requests_per_minute = sqlite3_column_int64(row, 9),
		.max_monthly_executions = sqlite3_column_int64(row, 10),
		.max_monthly_spend_micros = sqlite3_column_int64(row, 11),
		.max_storage_mb = sqlite3_column_int64(row, 17),
		.prepaid = sqlite3_column_int(row, 12),
		.settings = {sqlite3_column_int(row, 13), sql_column_measure(row, 14), sql_column_measure(row, 15),
			     (enum keep)sqlite3_column_int(row, 18)},
	};
	snprintf(account->name, sizeof account->name, "%s", sql_column_text(row, 2));
	snprintf(account->isolation, sizeof account->isolation, "%s", sql_column_text(row, 16));
}

int account_find(struct store *store, const char *name, struct account *account, struct error *err)
{
	return store_query(store, "SELECT " ACCOUNT_COLUMNS " FROM accounts a WHERE name = ?",
			   SQL_VALUES(sql_text(name)), read_account, account, err);
}

int account_get(struct store *store, int64_t id, struct account *account, struct error *err)
{
	return store_query(store, SELECT_ACCOUNT, SQL_VALUES(sql_int(id)), read_account, account, err);
}

struct listing {
	void (*each_account)(const struct account *, void *);
	void (*each_key)(const struct key *, void *);
	void *context;
};

static void list_account(sqlite3_stmt *row, void *context)
{
	const struct listing *listing = context;
	struct account account;

	read_account(row, &account);
	listing->each_account(&account, listing->context);
}

int account_list(struct store *store, void (*each)(const struct account *, void *), void *context, struct error *err)
{
	return store_query(store, "SELECT " ACCOUNT_COLUMNS " FROM accounts a ORDER BY name", NULL, list_account,
			   &(struct listing){.each_account = each, .context = context}, err);
}

int account_search(struct store *store, const struct account_query *query, void (*each)(const struct account *, void *),
		   void *context, struct error *err)
{
	return store_query(store,
			   "SELECT " ACCOUNT_COLUMNS
			   " FROM accounts a WHERE id < ?1 AND disabled BETWEEN ?2 AND ?5 AND "
			   "(instr(lower(name), lower(?3)) OR id = (SELECT account FROM keys WHERE prefix = ?3)) "
			   "ORDER BY id DESC LIMIT ?4",
			   SQL_VALUES(sql_int(query->before_id), sql_int(query->only_disabled), sql_text(query->text),
				      sql_int(query->limit), sql_int(query->with_disabled)),
			   list_account, &(struct listing){.each_account = each, .context = context}, err);
}

/* Follows every write that changes what a struct caller holds, before anyone is told of it. */
static int outwait_callers(int status)
{
	if (status >= 0)
		clock_sleep_us(CALLER_REMEMBERED_US);
	return status;
}

static int edit_account(struct sql *sql, int64_t id, const struct account_edit *edit, struct error *err)
{
	struct account account = {0};

	if (sql_run(sql, SELECT_ACCOUNT, SQL_VALUES(sql_int(id)), read_account, &account, err) < 0)
		return -1;
	edit->apply(edit, &account);
	return sql_run(
		sql,
		"UPDATE accounts SET disabled = ?, max_timeout_seconds = ?, max_memory_mb = ?, "
		"max_concurrency = ?, max_storage_mb = ?, max_batch_size = ?, max_sessions = ?, "
		"max_requests_per_minute = ?, "
		"max_monthly_executions = ?, max_monthly_spend_micros = ?, prepaid = ?, isolation = ? WHERE id = ?",
		SQL_VALUES(sql_int(account.disabled), sql_int(account.max_timeout_seconds),
			   sql_int(account.max_memory_mb), sql_int(account.max_concurrency),
			   sql_int(account.max_storage_mb), sql_int(account.max_batch_size),
			   sql_int(account.max_sessions), sql_int(account.max_requests_per_minute),
			   sql_int(account.max_monthly_executions), sql_int(account.max_monthly_spend_micros),
			   sql_int(account.prepaid), sql_text(account.isolation), sql_int(id)),
		NULL, NULL, err);
}

static int write_plan(struct sql *sql, struct account_change *change, struct error *err)
{
	return edit_account(sql, change->account, change->context, err);
}

int account_update(struct store *store, const struct actor *actor, int64_t account, const struct account_edit *edit,
		   struct error *err)
{
	struct account_change change = {actor,      ACTION_ACCOUNT_CHANGE,  account, NULL, plan_values,
					write_plan, .context = (void *)edit};

	return outwait_callers(changes_commit(store, &change, err));
}

int account_check_name(struct bytes name, struct error *err)
{
	static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.";

	if (!name.size || name.size >= ACCOUNT_NAME_SIZE || *name.data == '-' ||
	    strspn(name.data, letters) != name.size)
		return error_set(err, 0,
				 "an account's name is 1 to %d letters, digits and _-. and does not start with -",
				 ACCOUNT_NAME_SIZE - 1);
	return 0;
}

struct new_account {
	const char *name;
	const struct account_edit *edit;
	struct account_change creation, first_key;
};

static int insert_account(struct sql *sql, struct account_change *change, struct error *err)
{
	const struct new_account *new = change->context;

	if (sql_run(sql, "INSERT INTO accounts (name, created_us) VALUES (?, ?) RETURNING id",
		    SQL_VALUES(sql_text(new->name), sql_int(clock_unix_us())), sql_row_integer, &change->account,
		    err) >= 0)
		return new->edit ? edit_account(sql, change->account, new->edit, err) : 0;
	if (err->code != EEXIST)
		return -1;
	error_set(err, 0, "the account '%s' exists already", new->name);
	return error_coded(err, EEXIST);
}

static int create_account(struct sql *sql, void *context, struct error *err)
{
	struct new_account *new = context;

	if (changes_make(sql, &new->creation, err) < 0)
		return -1;
	new->first_key.account = new->creation.account;
	return changes_make(sql, &new->first_key, err);
}

int account_add(struct store *store, const struct actor *actor, const char *name, const struct account_edit *edit,
		char key[KEY_TEXT_SIZE], struct error *err)
{
	struct new_key first = {&(struct key){.scope = SCOPE_FULL}, .most = 1};
	struct new_account new = {
		name,
		edit,
		{actor, ACTION_ACCOUNT_CREATE, .values = plan_values, .write = insert_account, .context = &new},
		draw_key(actor, 0, &first, key),
	};

	return account_check_name(bytes_of(name), err) < 0 ? -1 : store_write(store, create_account, &new, err);
}

struct settings_edit {
	const struct settings *settings;
	unsigned which;
};

static int write_settings(struct sql *sql, struct account_change *change, struct error *err)
{
	const struct settings_edit *edit = change->context;
	const struct settings *settings = edit->settings;

	return sql_run(sql,
		       "UPDATE accounts SET allow_new_episodes = iif(?, ?, allow_new_episodes), "
		       "max_task_us = iif(?, ?, max_task_us), "
		       "monthly_spend_limit_micros = iif(?, ?, monthly_spend_limit_micros), "
		       "keep = iif(?, ?, keep) WHERE id = ?",
		       SQL_VALUES(sql_int(edit->which & SETTING_ALLOW_NEW_EPISODES),
				  sql_int(settings->allow_new_episodes), sql_int(edit->which & SETTING_MAX_TASK),
				  sql_measure(settings->max_task_us), sql_int(edit->which & SETTING_SPEND_LIMIT),
				  sql_measure(settings->monthly_spend_limit_micros),
				  sql_int(edit->which & SETTING_KEEP), sql_int(settings->keep),
				  sql_int(change->account)),
		       NULL, NULL, err);
}

int account_update_settings(struct store *store, const struct actor *actor, int64_t account,
			    const struct settings *settings, unsigned which, struct error *err)
{
	struct account_change change = {actor,
					ACTION_SETTINGS_CHANGE,
					account,
					.values = settings_values,
					.write = write_settings,
					.context = &(struct settings_edit){settings, which}};

	return outwait_callers(changes_commit(store, &change, err));
}

int64_t account_spend_limit(const struct account *account)
{
	int64_t own = account->settings.monthly_spend_limit_micros, plan = account->max_monthly_spend_micros;

	return plan && (own < 0 || own > plan) ? plan : own;
}

static void read_key(sqlite3_stmt *row, void *context)
{
	struct key *key = context;

	*key = (struct key){
		.id = sqlite3_column_int64(row, 0),
		.created_us = sqlite3_column_int64(row, 1),
		.scope = scope_parse(sql_column_text(row, 4)),
		.revoked = sql_column_measure(row, 5) >= 0,
		.revoked_us = sql_column_measure(row, 5),
	};
	snprintf(key->account, sizeof key->account, "%s", sql_column_text(row, 2));
	snprintf(key->prefix, sizeof key->prefix, "%s", sql_column_text(row, 3));
	snprintf(key->name, sizeof key->name, "%s", sql_column_text(row, 6) ?: "");
}

static void list_key(sqlite3_stmt *row, void *context)
{
	const struct listing *listing = context;
	struct key key;

	read_key(row, &key);
	listing->each_key(&key, listing->context);
}

int key_list(struct store *store, const char *account, void (*each)(const struct key *, void *), void *context,
	     struct error *err)
{
	return store_query(store, SELECT_KEYS "WHERE ?1 IS NULL OR a.name = ?1 ORDER BY k.id",
			   SQL_VALUES(sql_text(account)), list_key,
			   &(struct listing){.each_key = each, .context = context}, err);
}

int key_list_newest(struct store *store, int64_t account, int64_t most, void (*each)(const struct key *, void *),
		    void *context, struct error *err)
{
	return store_query(store,
			   SELECT_KEYS "WHERE k.account = ? ORDER BY k.revoked_us IS NOT NULL, k.id DESC LIMIT ?",
			   SQL_VALUES(sql_int(account), sql_int(most)), list_key,
			   &(struct listing){.each_key = each, .context = context}, err);
}

int key_find(struct store *store, int64_t account, int64_t id, const char *prefix, struct key *key, struct error *err)
{
	return store_query(store, SELECT_KEYS "WHERE k.account = ? AND (k.id = ? OR k.prefix = ?)",
			   SQL_VALUES(sql_int(account), sql_int(id), sql_text(prefix)), read_key, key, err);
}

static int write_revocation(struct sql *sql, struct account_change *change, struct error *err)
{
	return sql_run(sql, "UPDATE keys SET revoked_us = coalesce(revoked_us, ?) WHERE prefix = ?",
		       SQL_VALUES(sql_int(clock_unix_us()), sql_text(change->key)), NULL, NULL, err);
}

int key_revoke(struct store *store, const struct actor *actor, const char *name, struct error *err)
{
	unsigned char hash[crypto_generichash_BYTES];
	char prefix[KEY_PREFIX_LENGTH + 1];
	struct account_change change = {actor, ACTION_KEY_REVOKE, .key = prefix, .values = key_values,
					.write = write_revocation};
	int found =
		store_query(store, "SELECT account FROM keys WHERE prefix = ? OR hash = ?",
			    SQL_VALUES(sql_text(name), hash_key(name, hash)), sql_row_integer, &change.account, err);

	if (found <= 0)
		return found ? -1 : error_set(err, 0, "no such key; `proctor key list` shows their prefixes");
	snprintf(prefix, sizeof prefix, "%.*s", KEY_PREFIX_LENGTH, name);
	return outwait_callers(changes_commit(store, &change, err));
}

static void read_caller(sqlite3_stmt *row, void *context)
{
	struct caller *caller = context;

	read_account(row, &caller->account);
	caller->key_id = sqlite3_column_int64(row, ACCOUNT_COLUMN_COUNT);
	caller->scope = scope_parse(sql_column_text(row, ACCOUNT_COLUMN_COUNT + 1));
}

int key_authenticate(struct store *store, const char *key, struct caller *caller, struct error *err)
{
	unsigned char hash[crypto_generichash_BYTES];

	return store_query(store,
			   "SELECT " ACCOUNT_COLUMNS ", k.id, k.scope FROM keys k JOIN accounts a ON a.id = k.account "
			   "WHERE k.hash = ? AND k.revoked_us IS NULL",
			   SQL_VALUES(hash_key(key, hash)), read_caller, caller, err);
}
