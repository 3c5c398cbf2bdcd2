/* The nodes that a gateway has heard from, grouped in pools, and the roster that follows from them. */
#pragma once

#include "core/config/roster.h"
#include "core/protocol/wire.h"

#include <sys/queue.h>

/* How long steps wait for a node that can run them to appear. */
#define PATIENCE_LEASES 6

struct member {
	LIST_ENTRY(member) link;
	char name[NODE_NAME_SIZE];
	int silent_ticks;
	uint64_t pool;
	struct error refusal; /* why it gets no work at all; or "" */
	uint64_t told;        /* a hash of the last notice that it was sent */
	struct wire_offer offer;
};

struct node_pool {
	uint64_t id; /* 0 for a free place */
	bool has_consumer;
	uint32_t isolations;
	const struct wire_language *languages[LANGUAGE_MAX]; /* by the gateway's table; only while counting */
	int64_t nodes;
};

struct members {
	const struct config *config;
	LIST_HEAD(, member) all;
	struct node_pool pools[ROSTER_POOLS];
	int unserved_ticks[ROSTER_ROUTES];
	struct roster roster;
};

struct member *members_find(const struct members *members, const char *name);

/* `offer` is NULL for a node of another version. Returns whether anything has changed. */
bool members_hear(struct members *members, const char *name, const struct wire_offer *offer);

/* Forgets the silent. */
void members_tick(struct members *members);

/* Works out the roster again. `problem` is why the broker is of no use, or NULL. */
void members_count(struct members *members, const struct error *problem);

/* Whether it gets work, or would if it were not draining. */
bool members_uses(const struct members *members, const struct member *member);

/* Appends why the member is not used, or not for all its languages. */
void members_explain(const struct members *members, const struct member *member, struct buffer *text);
