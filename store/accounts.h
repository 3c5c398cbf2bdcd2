/* Accounts and their keys. A key is stored only as a hash. */
#pragma once

#include "store/changes.h"

#include <stdbool.h>
#include <stdint.h>

#define ACCOUNT_LOCAL "local"
#define ACCOUNT_NAME_SIZE 64
#define ISOLATION_NAME_SIZE 16
#define KEY_START "pk_"
#define KEY_TEXT_SIZE 64
#define KEY_PREFIX_LENGTH 13
#define KEY_NAME_SIZE 101
/* How long a process may go on using a struct caller that it has read. No process needs to be told of a change,
 * because the functions that make one wait this long before they return. */
#define CALLER_REMEMBERED_US 20000

/* Each scope includes those before it. */
enum scope {
	SCOPE_NONE,
	SCOPE_RUN,
	SCOPE_FULL,
	SCOPE_OPERATOR,
	SCOPE_ADMIN,
};

/* Which runs have their request and result kept. The database holds these numbers. */
enum keep {
	KEEP_NONE,
	KEEP_FAILURES,
	KEEP_ALL,
	KEEP_COUNT,
};

/* The tenant's own choices. -1 leaves a limit to the plan. */
struct settings {
	bool allow_new_episodes;
	int64_t max_task_us, monthly_spend_limit_micros;
	enum keep keep;
};

enum setting {
	SETTING_ALLOW_NEW_EPISODES = 1,
	SETTING_MAX_TASK = 2,
	SETTING_SPEND_LIMIT = 4,
	SETTING_KEEP = 8,
};

struct account {
	int64_t id, created_us;
	char name[ACCOUNT_NAME_SIZE];
	bool disabled;
	/* The operator's ceilings; 0 leaves each to the configuration. */
	int64_t max_timeout_seconds, max_memory_mb, max_concurrency;
	/* The rest of its plan; 0 is no ceiling. */
	int64_t max_batch_size, max_sessions, max_requests_per_minute, max_monthly_executions, max_monthly_spend_micros;
	int64_t max_storage_mb;              /* of its datasets; 0 leaves it to the configuration */
	bool prepaid;                        /* it may spend only its balance */
	char isolation[ISOLATION_NAME_SIZE]; /* the tier that all of its jobs run in */
	struct settings settings;
};

struct key {
	int64_t id, created_us;
	char account[ACCOUNT_NAME_SIZE];
	char prefix[16];          /* the start of the key, by which people tell theirs apart */
	char name[KEY_NAME_SIZE]; /* or empty */
	enum scope scope;
	bool revoked;
	int64_t revoked_us; /* -1 unless it is */
};

/* Who is making a request. */
struct caller {
	struct account account;
	int64_t key_id; /* 0 without a key */
	enum scope scope;
};

const char *scope_name(enum scope scope);
enum scope scope_parse(const char *name); /* SCOPE_NONE for no such scope */

/* Changes `disabled` and the plan in *account. It is called in the transaction, so that two callers' changes to
 * different values both hold. */
struct account_edit {
	void (*apply)(const struct account_edit *edit, struct account *account);
	struct account values;
	unsigned which;
};

int account_check_name(struct bytes name, struct error *err);
/* Creates an account together with its first key, of full scope. `edit` may be NULL. The code is EEXIST for a name that
 * is taken. */
int account_add(struct store *store, const struct actor *actor, const char *name, const struct account_edit *edit,
		char key[KEY_TEXT_SIZE], struct error *err);
/* These two return 1, 0 when there is no such account, or -1. */
int account_find(struct store *store, const char *name, struct account *account, struct error *err);
int account_get(struct store *store, int64_t id, struct account *account, struct error *err);
int account_list(struct store *store, void (*each)(const struct account *, void *), void *context, struct error *err);

struct account_query {
	int64_t before_id, limit;
	const char *text; /* a part of the name in any letter case, or the prefix of a key; "" for all */
	bool only_disabled, with_disabled;
};

/* Newest first. */
int account_search(struct store *store, const struct account_query *query, void (*each)(const struct account *, void *),
		   void *context, struct error *err);
int account_update(struct store *store, const struct actor *actor, int64_t account, const struct account_edit *edit,
		   struct error *err);
/* Saves only the settings in the mask `which`, so that two callers' changes to different ones both hold. */
int account_update_settings(struct store *store, const struct actor *actor, int64_t account,
			    const struct settings *settings, unsigned which, struct error *err);
/* The lower of the plan's limit and the tenant's; -1 for none. */
int64_t account_spend_limit(const struct account *account);

/* Takes the name and scope from *key, and fills in the rest. The code is EDQUOT when the account has `most` keys in
 * force already. */
int key_issue(struct store *store, const struct actor *actor, int64_t account, int64_t most, struct key *key,
	      char text[KEY_TEXT_SIZE], struct error *err);
/* By its id, or else by its prefix. Returns 1, 0 when the account has no such key, or -1. */
int key_find(struct store *store, int64_t account, int64_t id, const char *prefix, struct key *key, struct error *err);
/* Up to `most` of an account's keys: those in force before the revoked, and the newest first. */
int key_list_newest(struct store *store, int64_t account, int64_t most, void (*each)(const struct key *, void *),
		    void *context, struct error *err);
/* `account` may be NULL for all. */
int key_list(struct store *store, const char *account, void (*each)(const struct key *, void *), void *context,
	     struct error *err);
/* `name` is a key's prefix or the whole key. */
int key_revoke(struct store *store, const struct actor *actor, const char *name, struct error *err);
/* Returns 1, 0 for an unknown or revoked key, or -1. */
int key_authenticate(struct store *store, const char *key, struct caller *caller, struct error *err);
