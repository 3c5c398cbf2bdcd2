/* `proctor account` and `proctor key`. A new key goes to stdout alone, so that a script can capture it. */
#include "store/accounts.h"
#include "core/base/clock.h"
#include "core/base/scope.h"
#include "core/config/option.h"
#include "fcgi/cli/cli.h"

#include <stdio.h>

static const struct option_spec account_options[] = {
	{OPTION(struct account, disabled, FLAG)},
	{OPTION(struct account, max_timeout_seconds, NUMBER), .max = 86400},
	{OPTION(struct account, max_memory_mb, NUMBER), .max = 1048576},
	{OPTION(struct account, max_concurrency, NUMBER), .max = 1000},
	{0},
};

/* Opens the database and finds the account that the first argument names. */
static struct store *open_account(const struct invocation *call, struct account *account, struct error *err)
{
	struct store *store = cli_open_store(call, err);
	int found = store ? account_find(store, call->arguments[0], account, err) : -1;

	if (found == 0)
		error_set(err, 0, "no account '%s'; `proctor account list` shows them", call->arguments[0]);
	if (found <= 0)
		store_close(&store);
	return store;
}

static int add_account(struct invocation *call, struct error *err)
{
	auto_store struct store *store = cli_open_store(call, err);
	char key[KEY_TEXT_SIZE];

	if (!store || account_add(store, call->arguments[0], key, err) < 0)
		return -1;
	puts(key);
	return 0;
}

static const char *ceiling_text(int64_t value, char text[24])
{
	snprintf(text, 24, "%lld", (long long)value);
	return value ? text : "-";
}

#define ACCOUNT_ROW "%-20s %-9s %-20s %-14s %-16s %s\n"

static void print_account(const struct account *account, void *context)
{
	char timeout[24], memory[24], concurrency[24], created[CLOCK_TEXT_SIZE];

	(void)context;
	printf(ACCOUNT_ROW, account->name, account->disabled ? "disabled" : "active",
	       ceiling_text(account->max_timeout_seconds, timeout), ceiling_text(account->max_memory_mb, memory),
	       ceiling_text(account->max_concurrency, concurrency), clock_format(account->created_us, created));
}

static int list_accounts(struct invocation *call, struct error *err)
{
	auto_store struct store *store = cli_open_store(call, err);

	if (!store)
		return -1;
	printf(ACCOUNT_ROW, "name", "state", "max_timeout_seconds", "max_memory_mb", "max_concurrency", "created");
	return account_list(store, print_account, NULL, err) < 0 ? -1 : 0;
}

static int set_account(struct invocation *call, struct error *err)
{
	struct account account;
	auto_store struct store *store = open_account(call, &account, err);

	if (!store)
		return -1;
	for (int i = 1; i < call->argument_count; i++) {
		char *value = call->arguments[i], *name = strsep(&value, "=");

		if (option_set(account_options, &account, name, value ? value : "", err) < 0)
			return error_wrap(
				err,
				"use disabled, max_timeout_seconds, max_memory_mb or max_concurrency, as KEY=VALUE");
	}
	return account_update(store, &account, err) < 0 ? -1 : 0;
}

static int disable_account(struct invocation *call, struct error *err)
{
	struct account account;
	auto_store struct store *store = open_account(call, &account, err);

	account.disabled = true;
	return !store || account_update(store, &account, err) < 0 ? -1 : 0;
}

static int add_key(struct invocation *call, struct error *err)
{
	enum scope scope = cli_flag(call, "scope") ? scope_parse(cli_flag(call, "scope")) : SCOPE_FULL;
	struct account account = {0};
	char key[KEY_TEXT_SIZE];

	if (scope == SCOPE_NONE)
		return error_set(err, 0, "--scope is run, full or operator");
	auto_store struct store *store = open_account(call, &account, err);

	if (!store || key_add(store, account.id, scope, key, err) < 0)
		return -1;
	puts(key);
	return 0;
}

#define KEY_ROW "%-14s %-20s %-9s %-8s %s\n"

static void print_key(const struct key *key, void *context)
{
	char created[CLOCK_TEXT_SIZE];

	(void)context;
	printf(KEY_ROW, key->prefix, key->account, scope_name(key->scope), key->revoked ? "revoked" : "active",
	       clock_format(key->created_us, created));
}

static int list_keys(struct invocation *call, struct error *err)
{
	auto_store struct store *store =
		call->argument_count ? open_account(call, &(struct account){0}, err) : cli_open_store(call, err);

	if (!store)
		return -1;
	printf(KEY_ROW, "prefix", "account", "scope", "state", "created");
	return key_list(store, call->argument_count ? call->arguments[0] : NULL, print_key, NULL, err) < 0 ? -1 : 0;
}

static int revoke_key(struct invocation *call, struct error *err)
{
	auto_store struct store *store = cli_open_store(call, err);

	return !store || key_revoke(store, call->arguments[0], err) < 0 ? -1 : 0;
}

const struct command account_commands[] = {
	{"account add", "NAME", "create an account and print its first key", 1, 1, {{0}}, add_account},
	{"account list", "", "list the accounts", 0, 0, {{0}}, list_accounts},
	{"account set",
	 "NAME KEY=VALUE...",
	 "set max_timeout_seconds, max_memory_mb, max_concurrency or disabled",
	 2,
	 -1,
	 {{0}},
	 set_account},
	{"account disable", "NAME", "refuse all of an account's requests", 1, 1, {{0}}, disable_account},
	{0},
};

const struct command key_commands[] = {
	{"key add",
	 "ACCOUNT",
	 "print a new key",
	 1,
	 1,
	 {{"scope", "SCOPE", "run, full (the default) or operator"}},
	 add_key},
	{"key list", "[ACCOUNT]", "list keys by their prefixes", 0, 1, {{0}}, list_keys},
	{"key revoke", "PREFIX", "revoke a key, given its prefix or all of it", 1, 1, {{0}}, revoke_key},
	{0},
};
