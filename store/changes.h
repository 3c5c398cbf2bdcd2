/* The log of who changed which account. Whatever changes an account goes through changes_make(), so that the change and
 * its entry are one transaction. */
#pragma once

#include "store/idempotency.h"
#include "store/store.h"

#include <stdbool.h>
#include <stdint.h>

struct sql;

/* A key; or a command's user; or, with neither, a request in local mode. */
struct actor {
	int64_t key_id;
	const char *user, *sudo_user;
	bool may_lock_out; /* otherwise a change that leaves no admin key in use fails, with the code EDEADLK */
};

enum action {
	ACTION_ACCOUNT_CREATE,
	ACTION_ACCOUNT_CHANGE,
	ACTION_ACCOUNT_CREDIT,
	ACTION_KEY_CREATE,
	ACTION_KEY_REVOKE,
	ACTION_SETTINGS_CHANGE,
	ACTION_SECRET_ROTATE,
	ACTION_COUNT,
};

extern const char *const action_names[ACTION_COUNT];

struct account_change {
	const struct actor *actor;
	enum action action;
	/* What it concerns. `write` may fill these in, for what it creates. */
	int64_t account;
	const char *key; /* a prefix, or NULL */
	/* A statement that gives the values as one JSON object, and never a secret. ?1 is the account, and ?2 the key,
	 * if there is one. It runs before and after `write`, and no entry is made if the two agree. */
	const char *values;
	int (*write)(struct sql *sql, struct account_change *change, struct error *err);
	void *context;
	const char *note;                      /* or NULL */
	const struct idempotency *idempotency; /* or NULL */
};

/* These two are for store/ only. The first returns an enum replay, and makes the change if that is REPLAY_NONE; or
 * -1. The second is the same as a transaction of its own. */
int changes_make(struct sql *sql, struct account_change *change, struct error *err);
int changes_commit(struct store *store, struct account_change *change, struct error *err);

/* For a change's `values`. */
#define SQL_JSON_BOOLEAN(value) "json(iif(" value ", 'true', 'false'))"

/* The admin keys that are in force, of accounts that are not disabled. Returns their number, or -1. */
int64_t changes_count_admins(struct store *store, struct error *err);

/* NULL leaves a filter out. */
struct change_query {
	int64_t before_id, limit;
	const char *account, *action;
	const char *actor;     /* a key's prefix, its account, or a command's user or sudo user */
	const char *from, *to; /* days, both included */
};

/* What does not apply is NULL. */
struct change_entry {
	int64_t id, created_us;
	const char *actor_account, *actor_key, *actor_user, *actor_sudo_user;
	const char *action, *account, *key, *note;
	struct bytes before, after; /* JSON; the first may be empty */
};

typedef void change_fn(const struct change_entry *entry, void *context);

/* Newest first. */
int changes_list(struct store *store, const struct change_query *query, change_fn *each, void *context,
		 struct error *err);
