/* Callbacks that are owed, and the secrets that sign them. One becomes due in the transaction that finishes its
 * subject, which is a submission or an episode. */
#pragma once

#include "core/base/buffer.h"
#include "store/executions.h"

#define CALLBACK_URL_SIZE 2049
#define CALLBACK_MESSAGE_SIZE 256
#define CALLBACK_SECRET_BYTES 32

struct callback_target {
	struct bytes url; /* empty for no callback */
	int64_t receiver; /* the same for URLs of one host and port */
};

/* For store/ only: adds one, if there is a target, in the transaction that creates its subject. */
int callback_insert(struct sql *sql, const char *subject, int64_t account, const struct callback_target *target,
		    struct error *err);

struct callback_state {
	char status[16]; /* pending, delivered or failed */
	int64_t tries;
	char message[CALLBACK_MESSAGE_SIZE]; /* why the last try failed, or empty */
};

/* Returns 1, 0 when the subject has none, or -1. */
int callback_state(struct store *store, const char *subject, struct callback_state *state, struct error *err);

struct due_receiver {
	int64_t account, receiver;
};

/* Appends a struct due_receiver for each of every account's `most` receivers that have been due for longest. */
int callback_list_due(struct store *store, int64_t most, struct buffer *receivers, struct error *err);

struct callback_try {
	char subject[EXECUTION_ID_SIZE], url[CALLBACK_URL_SIZE];
	struct callback_state state; /* with this try counted */
	int64_t next_us;             /* when it is due again, if it is left pending */
};

/* Takes the receiver's callback that has been due for longest. Returns 1, 0 when none is due, or -1. */
int callback_start(struct store *store, const struct due_receiver *due, struct callback_try *try, struct error *err);

/* Saves the try's state. */
int callback_finish(struct store *store, const struct callback_try *try, struct error *err);

/* Makes those due again whose try was lost with its process. */
int callback_recover_lost(struct store *store, struct error *err);

struct callback_secrets {
	unsigned char current[CALLBACK_SECRET_BYTES], previous[CALLBACK_SECRET_BYTES];
	int64_t created_us;
	int64_t previous_until_us; /* -1 when the previous one signs no longer */
};

/* An account gets its first secret when one is first needed. */
int callback_secrets(struct store *store, int64_t account, struct callback_secrets *secrets, struct error *err);

/* Makes a new secret. The present one signs beside it for `overlap_us`. */
int callback_rotate_secret(struct store *store, const struct actor *actor, int64_t account, int64_t overlap_us,
			   struct error *err);
