/* Each account's challenges. A body is JSON that the store does not look into. */
#pragma once

#include "core/base/buffer.h"
#include "store/revision.h"
#include "store/store.h"

#include <stdint.h>

#define CHALLENGE_NAME_SIZE 128

enum challenge_outcome {
	CHALLENGE_MISSING,
	CHALLENGE_DONE,
	CHALLENGE_TOO_MANY, /* the name is new, and the account has `most` already */
	CHALLENGE_CHANGED,  /* it is not at the revision that was asked for */
};

struct challenge_change {
	int64_t account;
	const char *name;
	int64_t revision;  /* that it must be at. Saving puts the new one here */
	struct bytes body; /* with NULL data, it is removed */
	int64_t most;
};

/* Returns an enum challenge_outcome, or -1. */
int challenge_write(struct store *store, struct challenge_change *change, struct error *err);

/* These return 1, 0 when there is none, or -1. The body is appended to *body. */
int challenge_find(struct store *store, int64_t account, const char *name, struct buffer *body, struct error *err);
int challenge_revision(struct store *store, int64_t account, const char *name, int64_t *revision, struct error *err);

/* Replaces `name` with the next in order; start with "". */
int challenge_next(struct store *store, int64_t account, char name[CHALLENGE_NAME_SIZE], struct error *err);
