/* Each account's challenges. A body is JSON that the store does not look into. */
#pragma once

#include "core/base/buffer.h"
#include "store/store.h"

#include <stdint.h>

#define CHALLENGE_NAME_SIZE 128

/* Returns 1; 0 when the name is new and the account has `most` already; or -1. */
int challenge_save(struct store *store, int64_t account, const char *name, struct bytes body, int64_t most,
		   struct error *err);

/* These return 1, 0 when there is none, or -1. The body is appended to *body. */
int challenge_remove(struct store *store, int64_t account, const char *name, struct error *err);
int challenge_find(struct store *store, int64_t account, const char *name, struct buffer *body, struct error *err);

/* Replaces `name` with the next in order; start with "". */
int challenge_next(struct store *store, int64_t account, char name[CHALLENGE_NAME_SIZE], struct error *err);
