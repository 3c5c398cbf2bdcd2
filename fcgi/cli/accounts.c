/* `proctor account` and `proctor key`. A new key goes to stdout alone, so that a script can capture it. */
#include "store/accounts.h"
#include "core/base/clock.h"
#include "core/base/scope.h"
#include "fcgi/cli/cli.h"
#include "fcgi/routes/account/plan.h"
#include "store/billing.h"

#include <stdio.h>

int cli_find_account(struct store *store, const char *name, struct account *account, struct error *err)
{
	int found = account_find(store, name, account, err);

	return found ? found : error_set(err, 0, "no account '%s'; `proctor account list` shows them", name);
}

/* Opens the database and finds the account that the first argument names. */
static struct store *open_account(const struct invocation *call, struct account *account, struct error *err)
{
	struct store *store = cli_open_store(call, err);

	if (store && cli_find_account(store, call->arguments[0], account, err) < 0)
		store_close(&store);
	return store;
}

static int add_account(struct invocation *call, struct error *err)
{
	const struct actor actor = cli_actor();
	auto_store struct store *store = cli_open_store(call, err);
	char key[KEY_TEXT_SIZE];

	if (!store || account_add(store, &actor, call->arguments[0], NULL, key, err) < 0)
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

/* A command can always make another admin key, so it is not stopped from taking the last one away. */
static void tell_of_lockout(struct store *store, int64_t admins_before)
{
	if (admins_before > 0 && changes_count_admins(store, &(struct error){0}) == 0)
		fputs("No admin key works any more. To make one: proctor key add ACCOUNT --scope admin\n", stderr);
}

static int change_account(const struct invocation *call, const struct account_edit *edit, struct error *err)
{
	const struct actor actor = cli_actor();
	struct account account;
	auto_store struct store *store = open_account(call, &account, err);
	int64_t admins = store ? changes_count_admins(store, err) : -1;

	if (admins < 0 || account_update(store, &actor, account.id, edit, err) < 0)
		return -1;
	tell_of_lockout(store, admins);
	return 0;
}

static int set_account(struct invocation *call, struct error *err)
{
	struct account_edit edit = plan_edit();

	for (int i = 1; i < call->argument_count; i++) {
		char *value = call->arguments[i], *name = strsep(&value, "=");

		if (plan_set(&edit, name, value ? value : "", err) < 0)
			return error_wrap(err, "use KEY=VALUE, with a key that `proctor account show %s` lists",
					  call->arguments[0]);
	}
	return change_account(call, &edit, err);
}

static int show_account(struct invocation *call, struct error *err)
{
	struct account account;
	struct standing standing;
	auto_store struct store *store = open_account(call, &account, err);

	if (!store || billing_standing(store, account.id, &standing, err) < 0)
		return -1;
	for (const struct option_spec *spec = plan_options; spec->name; spec++) {
		const void *value = (const char *)&account + spec->offset;

		if (spec->type == OPTION_FLAG)
			printf("%s=%s\n", spec->name, *(const bool *)value ? "true" : "false");
		else if (spec->type == OPTION_TEXT)
			printf("%s=%s\n", spec->name, (const char *)value);
		else
			printf("%s=%lld\n", spec->name, (long long)*(const int64_t *)value);
	}
	printf("# balance: %lld millionths\n", (long long)standing.balance_micros);
	return 0;
}

static int credit_account(struct invocation *call, struct error *err)
{
	const struct actor actor = cli_actor();
	struct credit credit = {.note = cli_flag(call, "note")};
	struct account account;
	struct standing standing;

	if (plan_read_credit(call->arguments[1], &credit.micros, err) < 0)
		return -1;
	auto_store struct store *store = open_account(call, &account, err);

	if (!store || billing_credit(store, &actor, account.id, &credit, err) < 0)
		return -1;
	if (billing_standing(store, account.id, &standing, err) < 0)
		return error_wrap(err, "the credit is recorded, but the balance cannot be read");
	printf("%lld\n", (long long)standing.balance_micros);
	return 0;
}

static int disable_account(struct invocation *call, struct error *err)
{
	struct account_edit edit = plan_edit();

	return plan_set(&edit, "disabled", "true", err) < 0 ? -1 : change_account(call, &edit, err);
}

static int add_key(struct invocation *call, struct error *err)
{
	const struct actor actor = cli_actor();
	struct key key = {.scope = scope_parse(cli_flag(call, "scope") ?: "full")};
	struct account account = {0};
	char text[KEY_TEXT_SIZE];

	if (key.scope == SCOPE_NONE)
		return error_set(err, 0, "--scope is run, full, operator or admin");
	auto_store struct store *store = open_account(call, &account, err);

	if (!store || key_issue(store, &actor, account.id, INT64_MAX, &key, text, err) < 0)
		return -1;
	puts(text);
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
	const struct actor actor = cli_actor();
	auto_store struct store *store = cli_open_store(call, err);
	int64_t admins = store ? changes_count_admins(store, err) : -1;

	if (admins < 0 || key_revoke(store, &actor, call->arguments[0], err) < 0)
		return -1;
	tell_of_lockout(store, admins);
	return 0;
}

const struct command account_commands[] = {
	{"account add",
	 "NAME",
	 "create an account and print its first key\n"
	 "The key has the scope `full`. Only its hash is stored, so it is never shown again.\n"
	 "  export PROCTOR_KEY=$(sudo proctor account add training)",
	 1,
	 1,
	 {{0}},
	 add_account},
	{"account list",
	 "",
	 "list the accounts\n"
	 "A dash is a limit that is left to the configuration. `local` serves the requests that have no key.",
	 0,
	 0,
	 {{0}},
	 list_accounts},
	{"account set",
	 "NAME KEY=VALUE...",
	 "change an account's plan; `account show` lists the keys\n"
	 "The change takes effect at once. A limit of 0 is left to the configuration.\n"
	 "  sudo proctor account set training max_concurrency=8",
	 2,
	 -1,
	 {{0}},
	 set_account},
	{"account show",
	 "NAME",
	 "print an account's plan and balance\n"
	 "Each line is in the form that `account set` takes.",
	 1,
	 1,
	 {{0}},
	 show_account},
	{"account credit",
	 "NAME MICROS",
	 "add to the balance, in millionths, and print it\n"
	 "A negative amount takes away, and goes after `--`.\n"
	 "  sudo proctor account credit training 5000000 --note 'invoice 17'",
	 2,
	 2,
	 {{"note", "TEXT", "shown on the account's statement"}},
	 credit_account},
	{"account disable",
	 "NAME",
	 "refuse all of an account's requests\n"
	 "Its keys and records stay. To undo it:\n"
	 "  sudo proctor account set NAME disabled=false",
	 1,
	 1,
	 {{0}},
	 disable_account},
	{0},
};

const struct command key_commands[] = {
	{"key add",
	 "ACCOUNT",
	 "print a new key\n"
	 "A `run` key runs and judges code. A `full` key also reads records and changes settings. An `operator` key "
	 "also reads metrics. An `admin` key also manages every account.\n"
	 "  sudo proctor key add training --scope run",
	 1,
	 1,
	 {{"scope", "run|full|operator|admin", "what the key may do (default: full)"}},
	 add_key},
	{"key list",
	 "[ACCOUNT]",
	 "list keys by their prefixes\n"
	 "Revoked keys are listed too. The keys themselves are not stored.",
	 0,
	 1,
	 {{0}},
	 list_keys},
	{"key revoke",
	 "PREFIX",
	 "revoke a key, given its prefix or all of it\n"
	 "It takes effect at once, and cannot be undone. `key list` shows the prefixes.",
	 1,
	 1,
	 {{0}},
	 revoke_key},
	{0},
};
