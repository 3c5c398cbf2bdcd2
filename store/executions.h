/* The record of each execution, written before anything is created for it. */
#pragma once

#include "store/billing.h"
#include "store/kept.h"

#include <stddef.h>
#include <stdint.h>

#define EXECUTION_ID_SIZE 32
#define EXECUTION_ID_PREFIX "exec_"
#define EXECUTION_ID_END "~" /* sorts after every id */

/* What a record is about, which is written at its start. Each may be NULL. */
struct subject {
	const char *dataset, *problem;
	const char *labels;              /* a compact JSON object of strings */
	const char *replay_of, *same_as; /* ids of other records */
	const char *keep;                /* as the caller gave it, and NULL if the account's setting applies */
};

struct judgement {
	const char *verdict; /* NULL for a program that was only run, and then the rest means nothing */
	double score;        /* below zero it is unknown */
	int64_t passed, total;
};

/* Strings are borrowed. A measurement below zero is unknown. */
struct execution_record {
	const char *id, *route, *language;
	const char *status; /* running, completed, error, timeout or sandbox_error */
	const char *reason; /* or NULL */
	const char *cleanup_status;
	int64_t account, key_id, created_us;
	int64_t owner; /* the store sets it */
	int64_t time_us, cpu_us, queue_us, memory_kb, gib_us, charge_micros;
	const char *episode; /* or NULL */
	int64_t task;        /* its position in the episode */
	struct subject subject;
	struct judgement judgement;
	const char *keeping; /* see kept.h; NULL when nobody asked */

	/* For writing only: what the charge is worked out from. */
	struct prices prices;
	bool is_unrun;             /* its verdict needed no sandbox, so it is free and counts in no total */
	bool used_sandbox;         /* a step ran, and was not a cache hit */
	int64_t max_charge_micros; /* in an episode, what was reserved for it */

	const struct kept_run *kept; /* for writing only; or NULL */
};

typedef void execution_fn(const struct execution_record *record, void *context);

/* Ids sort by the time of their making. */
void execution_new_id(char id[EXECUTION_ID_SIZE]);

/* The id of a batch's item: the request's, with the index as its last three digits. */
void execution_item_id(char id[EXECUTION_ID_SIZE], const char *request_id, size_t index);

/* Records the id, route, language, account, key, prices and creation time, as running and owned by this process,
 * if the account has room for all of them. Returns an enum admission, or -1. */
int execution_start(struct store *store, const struct account *account, struct execution_record *records, size_t count,
		    struct error *err);

/* Records the outcome, with its charge and its part in the totals, unless one is there already. */
int execution_finish(struct store *store, const struct execution_record *record, struct error *err);

/* Both at once, for an account's records that are unrun, if billing_admit_free() does. `submission` is the number of
 * the one whose turn made them, or 0: they go away if that turn is lost or repeated. Returns an enum admission, or -1.
 */
int execution_add_unrun(struct store *store, int64_t submission, const struct execution_record *records, size_t count,
			struct error *err);

/* For store/ only: the same three writes, within a transaction and without the check. They return the rows changed. */
int execution_insert(struct sql *sql, const struct execution_record *record, struct error *err);
int execution_update(struct sql *sql, const struct execution_record *record, struct error *err);
int execution_insert_ended(struct sql *sql, const struct execution_record *record, struct error *err);

/* For store/ only: newest first, of those with an id before that one, passing over the first `skipped`. */
int execution_list(struct sql *sql, int64_t account, const char *before, int64_t skipped, int64_t limit,
		   execution_fn *each, void *context, struct error *err);

/* These return the number of records, or -1. */
int execution_get(struct store *store, int64_t account, const char *id, execution_fn *each, void *context,
		  struct error *err);

/* Those of one route that have finished, but whose cleanup is pending. */
int execution_list_lasting(struct store *store, int64_t account, const char *route, execution_fn *each, void *context,
			   struct error *err);

/* Finished records whose cleanup is not done, of every account: those of one route, and the rest. */
struct unclean_counts {
	int64_t lasting, others;
};

int execution_count_unclean(struct store *store, const char *route, struct unclean_counts *counts, struct error *err);

/* Ends, as sandbox errors, the running records of processes that have died. Returns how many. */
int execution_end_orphans(struct store *store, struct error *err);

/* Finished records whose cleanup has not been observed yet. */
int execution_list_unclean(struct store *store, char (*ids)[EXECUTION_ID_SIZE], size_t limit, struct error *err);
int execution_mark_clean(struct store *store, const char *id, struct error *err);

/* Brings the charge for a session's idle memory up to that for `gib_us` in all. Sets *payer if that added anything. */
int execution_charge_idle(struct store *store, const char *id, int64_t gib_us, int64_t price, int64_t *payer,
			  struct error *err);
