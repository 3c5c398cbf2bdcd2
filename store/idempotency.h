/* What lets a client repeat a request for background work or for credit, and have it carried out once. */
#pragma once

#include "core/base/buffer.h"

#define IDEMPOTENCY_HASH_SIZE 32

struct idempotency {
	struct bytes key;                          /* the client's; or empty */
	unsigned char hash[IDEMPOTENCY_HASH_SIZE]; /* of the request */
};

enum replay {
	REPLAY_NONE,
	REPLAY_SAME,
	REPLAY_DIFFERENT,
};

static inline struct bytes idempotency_hash(const struct idempotency *idempotency)
{
	return (struct bytes){(const char *)idempotency->hash, sizeof idempotency->hash};
}
