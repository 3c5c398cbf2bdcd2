/* Running submissions. A turn is one attempt at one. Its records are written as running before anything is created for
 * them, and they end, with their charges, in the transaction that stores the reply. So a turn that is lost is free. */
#pragma once

#include "store/submissions.h"

struct due_account {
	int64_t account, max_concurrency;
};

/* Appends a struct due_account for each account that has a submission waiting. */
int turn_list_due(struct store *store, struct buffer *accounts, struct error *err);

struct turn {
	char id[EXECUTION_ID_SIZE], kind[SUBMISSION_KIND_SIZE];
	int64_t number, key_id;
	enum scope scope;
	struct prices prices;
	bool is_repeat;      /* an earlier turn may have left records */
	bool is_last_chance; /* a sandbox error is the result, and no reason for another turn */
};

/* Takes the account's oldest waiting submission. Returns 1, 0 when none is waiting, or -1. */
int turn_start(struct store *store, int64_t account, struct turn *turn, struct error *err);

/* 1 if it should be stopped, 0 or -1. */
int turn_is_cancelled(struct store *store, const struct turn *turn, struct error *err);

/* In place of execution_start(). The room for them was reserved, so they are refused only when the account has since
 * spent all that it may. */
int turn_start_records(struct store *store, const struct turn *turn, const struct account *account,
		       struct execution_record *records, size_t count, struct error *err);

struct turn_ending {
	const struct turn *turn;
	/* Completed, failed, or queued for another turn. */
	enum submission_status status;
	bool is_whole; /* it completed before a cancel could stop it. Otherwise a cancel outranks its status */
	struct execution_record
		*records; /* with their outcomes. Without any, a turn that is queued again does not count */
	size_t record_count;
	struct bytes reply; /* JSON, of a completed one */
	bool keeps_request;
	int denial; /* these three are of a failed one */
	const char *code, *detail;
};

int turn_finish(struct store *store, const struct turn_ending *ending, struct error *err);

/* Queues again those whose turn was lost with its process, or fails them if that has happened too often. */
int turn_recover_lost(struct store *store, struct error *err);
