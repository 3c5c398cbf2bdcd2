/* What an account has used and may still use, and its ledger. */
#pragma once

#include "store/accounts.h"
#include "store/prices.h"

#define DAY_TEXT_SIZE 11

struct sql;

enum admission {
	ADMITTED,
	ADMISSION_QUOTA,       /* the plan's monthly executions */
	ADMISSION_SPENDING,    /* the monthly spending limit */
	ADMISSION_BALANCE,     /* of a prepaid account */
	ADMISSION_BACKLOG,     /* too many unfinished episodes */
	ADMISSION_SUBMISSIONS, /* too many unfinished submissions, or too large */
};

/* This calendar month, in UTC. */
struct standing {
	int64_t executions; /* finished, running or waiting in the background; our own faults do not count */
	int64_t spent_micros, reserved_micros, balance_micros;
};

int billing_standing(struct store *store, int64_t account, struct standing *standing, struct error *err);

/* Whether there is room for so many more executions that cost so much. Returns an enum admission, or -1. For store/
 * only: it is exact because it runs in the transaction that takes the room. */
int billing_admit(struct sql *sql, const struct account *account, int64_t executions, int64_t micros,
		  struct error *err);

/* The same for a submission whose turn has come. Only its least price was reserved, so without this a long queue could
 * run far past a limit. */
int billing_admit_reserved(struct sql *sql, const struct account *account, struct error *err);

/* For store/ only: counts records that cost nothing, if the month has room for them. The room grows with the account's
 * executions, so whatever bounds those bounds these. Returns an enum admission, or -1. */
int billing_admit_free(struct sql *sql, int64_t account, int64_t records, struct error *err);

/* The same outside a transaction, for what is charged only afterwards. */
int billing_can_spend(struct store *store, const struct account *account, struct error *err);

/* A hundred of the largest credits. It is below 2^53, so any client can hold a balance exactly. */
#define MOST_BALANCE_MICROS (100 * MOST_MICROS)

struct credit {
	int64_t micros;   /* a negative amount corrects an earlier credit */
	const char *note; /* or NULL */
	struct idempotency idempotency;
};

/* Returns an enum replay, or -1. The code is ERANGE for a balance that would be out of bounds. */
int billing_credit(struct store *store, const struct actor *actor, int64_t account, const struct credit *credit,
		   struct error *err);

struct usage_query {
	int64_t account;                             /* 0 for all */
	char from[DAY_TEXT_SIZE], to[DAY_TEXT_SIZE]; /* both included */
	const char *group_by;                        /* day, language, key or account */
};

typedef void credit_fn(int64_t created_us, int64_t micros, const char *note, void *context);

/* Of one account, in those days, oldest first. */
int billing_list_credits(struct store *store, const struct usage_query *query, credit_fn *each, void *context,
			 struct error *err);

/* A sum is -1 when nothing is known of it. */
struct usage {
	const char *group; /* NULL for executions without a key */
	int64_t executions, errors, timeouts, sandbox_errors, unmeasured, unpriced;
	int64_t program_errors, cancelled; /* the two kinds of `errors` */
	int64_t time_us, cpu_us, gib_us, charge_micros;
};

int billing_usage(struct store *store, const struct usage_query *query, void (*each)(const struct usage *, void *),
		  void *context, struct error *err);
