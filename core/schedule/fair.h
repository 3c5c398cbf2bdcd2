/* Who runs next. Pure policy: no descriptors and no clock, so that it can be tested alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#define FAIR_MOST_GPUS 63
/* A fleet's machines come in pools, each of which can run some kinds of step. The first is not a pool, and takes any
 * number; see roster.h. */
#define FAIR_POOLS 32

struct fair_limits {
	int64_t cpus, sandboxes, claims, account_sandboxes, gpus;
	int64_t memory_bytes;    /* what sandboxes may really use */
	int64_t committed_bytes; /* what their limits may add up to */
};

struct fair_entry {
	TAILQ_ENTRY(fair_entry) link;
	struct share *share;
	bool admitted, needs_gpu;
	uint32_t gpu;         /* the one that it holds, from 1; or 0 */
	uint32_t route, pool; /* in a fleet: its kind, and where it was counted */
	int64_t limit_bytes, used_bytes, cpu_us, load;
};

/* One account, while it has claims or entries. */
struct share {
	LIST_ENTRY(share) link;
	TAILQ_HEAD(, fair_entry) queue;
	int64_t account, concurrency;
	int64_t used_us;
	int64_t claims, running, load;
};

struct fair {
	struct fair_limits limits;
	LIST_HEAD(, share) shares;
	int64_t claims, running, load, committed_bytes, used_bytes, parked_bytes;
	uint64_t busy_gpus; /* a bit for each */
	/* Only for a fleet, where they stand in for limits.cpus. */
	const int64_t *pool_cpus;
	const uint32_t *routes; /* for each kind of step, a bit for each pool that can run it */
	uint32_t all_pools;
	int64_t pool_load[FAIR_POOLS];
};

/* Borrows both tables. Call it again when they have changed. */
void fair_use_pools(struct fair *fair, const int64_t *pool_cpus, const uint32_t *routes);

/* For a node with so many CPUs: how many more steps of this limit it would start at once; and whether it can bear one
 * beyond that, which the gateway has found fair. */
int64_t fair_room(const struct fair *fair, int64_t cpus, int64_t limit_bytes);
bool fair_bears_more(const struct fair *fair, int64_t cpus);

/* NULL when the queue is full; `force` ignores that. */
struct share *fair_claim(struct fair *fair, int64_t account, int64_t concurrency, bool force);
void fair_unclaim(struct fair *fair, struct share *share);

/* Set `needs_gpu` and `route` afterwards. */
void fair_enqueue(struct share *share, struct fair_entry *entry, int64_t limit_bytes);

int64_t fair_queued(const struct fair *fair);
int64_t fair_queued_by(const struct share *share);
double fair_busy_cpus(const struct fair *fair);

/* The queued entry that should start now, or NULL. Follow with fair_admit(). */
struct fair_entry *fair_next(struct fair *fair);
void fair_admit(struct fair *fair, struct fair_entry *entry);

void fair_update(struct fair *fair, struct fair_entry *entry, bool busy, int64_t cpu_us, int64_t memory_bytes);

/* Memory that idle sessions have taken up, or given back. They hold no CPU and no place. */
void fair_park(struct fair *fair, int64_t more_bytes);
bool fair_parked_too_much(const struct fair *fair);

/* Queued or admitted. */
void fair_remove(struct fair *fair, struct fair_entry *entry);
