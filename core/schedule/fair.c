#include "core/schedule/fair.h"

#include "core/base/clock.h"
#include "core/base/scope.h"

/* Load is counted in halves of a CPU. A step that has just started counts one, since it spends part of its short
 * life waiting for other processes and would leave a core idle. A sleeper counts nothing. */
#define LOAD_PER_CPU 2
#define LOAD_YOUNG 1
#define YOUNG_CPU_US (20 * MS_US)
/* An account below its share starts a step even on a full machine, up to this much oversubscription. */
#define MOST_OVERLOAD 8
/* What a sandbox costs besides its program, so that many empty steps are not free. */
#define SANDBOX_COST_US (2 * MS_US)
#define ASSUMED_BYTES (64 * MIB)

/* The last eighth of a bounded thing is kept for the accounts that hold little of it. */
static int64_t reserve_of(int64_t total)
{
	return (total + 7) / 8;
}

static void drop_if_unused(struct share *share)
{
	if (share->claims || share->running || !TAILQ_EMPTY(&share->queue))
		return;
	LIST_REMOVE(share, link);
	free(share);
}

struct share *fair_claim(struct fair *fair, int64_t account, int64_t concurrency, bool force)
{
	int64_t least_used_us = INT64_MAX, most = fair->limits.claims;
	struct share *share = NULL, *other;

	LIST_FOREACH (other, &fair->shares, link) {
		least_used_us = min64(least_used_us, other->used_us);
		if (other->account == account)
			share = other;
	}
	/* One account's flood must not shut the others out. */
	if (!force && fair->claims >= most + (share && share->claims >= reserve_of(most) ? 0 : reserve_of(most)))
		return NULL;
	if (!share) {
		if (!(share = calloc(1, sizeof *share)))
			return NULL;
		/* Time spent away is not credit: a newcomer starts level with whoever has had least. */
		share->used_us = LIST_EMPTY(&fair->shares) ? 0 : least_used_us;
		share->account = account;
		TAILQ_INIT(&share->queue);
		LIST_INSERT_HEAD(&fair->shares, share, link);
	}
	share->concurrency = concurrency > 0 ? concurrency : fair->limits.account_sandboxes;
	share->claims++;
	fair->claims++;
	return share;
}

void fair_unclaim(struct fair *fair, struct share *share)
{
	share->claims--;
	fair->claims--;
	drop_if_unused(share);
}

void fair_enqueue(struct share *share, struct fair_entry *entry, int64_t limit_bytes)
{
	*entry = (struct fair_entry){.share = share, .limit_bytes = limit_bytes};
	TAILQ_INSERT_TAIL(&share->queue, entry, link);
}

int64_t fair_queued_by(const struct share *share)
{
	const struct fair_entry *entry;
	int64_t count = 0;

	TAILQ_FOREACH (entry, &share->queue, link)
		count++;
	return count;
}

int64_t fair_queued(const struct fair *fair)
{
	const struct share *share;
	int64_t count = 0;

	LIST_FOREACH (share, &fair->shares, link)
		count += fair_queued_by(share);
	return count;
}

double fair_busy_cpus(const struct fair *fair)
{
	return (double)fair->load / LOAD_PER_CPU;
}

void fair_use_pools(struct fair *fair, const int64_t *pool_cpus, const uint32_t *routes)
{
	fair->pool_cpus = pool_cpus;
	fair->routes = routes;
	fair->all_pools = 0;
	for (unsigned i = 0; i < FAIR_POOLS; i++)
		fair->all_pools |= pool_cpus[i] ? 1U << i : 0;
}

static bool has_cpu(const struct fair *fair, const struct share *share, uint32_t pools, int64_t accounts)
{
	int64_t capacity = fair->routes ? 0 : fair->limits.cpus * LOAD_PER_CPU, load = fair->routes ? 0 : fair->load;

	for (; fair->routes && pools; pools &= pools - 1) {
		capacity += fair->pool_cpus[__builtin_ctz(pools)] * LOAD_PER_CPU;
		load += fair->pool_load[__builtin_ctz(pools)];
	}
	return load < capacity ||
	       (share->load < max64(1, capacity / max64(1, accounts)) && load < MOST_OVERLOAD * capacity);
}

static uint32_t emptiest_pool(const struct fair *fair, uint32_t pools)
{
	uint32_t best = pools ? (uint32_t)__builtin_ctz(pools) : 0;

	for (uint32_t i = best; i < FAIR_POOLS; i++)
		if ((pools >> i & 1) &&
		    fair->pool_load[i] * fair->pool_cpus[best] < fair->pool_load[best] * fair->pool_cpus[i])
			best = i;
	return best;
}

int64_t fair_room(const struct fair *fair, int64_t cpus, int64_t limit_bytes)
{
	int64_t by_memory = min64((fair->limits.memory_bytes - fair->used_bytes) / ASSUMED_BYTES,
				  (fair->limits.committed_bytes - fair->committed_bytes) / limit_bytes);

	return min64((cpus * LOAD_PER_CPU - fair->load) / LOAD_YOUNG, max64(by_memory, !fair->running));
}

bool fair_bears_more(const struct fair *fair, int64_t cpus)
{
	return fair->load < MOST_OVERLOAD * cpus * LOAD_PER_CPU &&
	       (!fair->running || fair->used_bytes + ASSUMED_BYTES <= fair->limits.memory_bytes);
}

static bool has_sandbox(const struct fair *fair, const struct share *share)
{
	int64_t most = fair->limits.sandboxes;

	if (share->concurrency && share->running >= share->concurrency)
		return false;
	return fair->running < most - (share->running >= reserve_of(most) ? most / 8 : 0);
}

static bool has_memory(const struct fair *fair, const struct fair_entry *entry)
{
	if (!fair->running)
		return true;
	if (fair->used_bytes + min64(entry->limit_bytes, ASSUMED_BYTES) > fair->limits.memory_bytes)
		return false;
	/* Limits that others reserved and do not use must not lock an account out altogether. */
	return !entry->share->running || fair->committed_bytes + entry->limit_bytes <= fair->limits.committed_bytes;
}

/* From 1; 0 when all are busy. */
static uint32_t free_gpu(const struct fair *fair)
{
	int lowest = __builtin_ctzll(~fair->busy_gpus) + 1;

	return lowest <= fair->limits.gpus ? (uint32_t)lowest : 0;
}

/* Waiting for a GPU, or for a pool that is full, does not hold up the account's other steps. */
static struct fair_entry *first_ready(const struct fair *fair, const struct share *share, int64_t accounts)
{
	struct fair_entry *entry;
	uint32_t full = 0;

	TAILQ_FOREACH (entry, &share->queue, link) {
		uint32_t pools = fair->routes ? fair->routes[entry->route] : UINT32_MAX;

		if (pools == 1)
			return entry;
		if (!(pools & ~full) || (entry->needs_gpu && !free_gpu(fair)))
			continue;
		if (has_cpu(fair, share, pools, accounts))
			return entry;
		full |= pools;
		if (!(fair->all_pools & ~full))
			break;
	}
	return NULL;
}

struct fair_entry *fair_next(struct fair *fair)
{
	struct share *share, *best = NULL, *short_of_memory = NULL;
	int64_t accounts = 0;

	LIST_FOREACH (share, &fair->shares, link)
		accounts += share->load || !TAILQ_EMPTY(&share->queue);
	LIST_FOREACH (share, &fair->shares, link) {
		const struct fair_entry *entry = first_ready(fair, share, accounts);

		if (!entry || !has_sandbox(fair, share))
			continue;
		struct share **choice = has_memory(fair, entry) ? &best : &short_of_memory;

		if (!*choice || share->used_us <= (*choice)->used_us)
			*choice = share;
	}
	/* Small steps must not keep taking the memory that a large one, whose turn it is, waits for. */
	if (!best || (short_of_memory && short_of_memory->used_us < best->used_us && best->running))
		return NULL;
	return first_ready(fair, best, accounts);
}

static void set_usage(struct fair *fair, struct fair_entry *entry, int64_t load, int64_t used_bytes)
{
	entry->share->load += load - entry->load;
	fair->load += load - entry->load;
	fair->pool_load[entry->pool] += load - entry->load;
	fair->used_bytes += used_bytes - entry->used_bytes;
	entry->load = load;
	entry->used_bytes = used_bytes;
}

void fair_admit(struct fair *fair, struct fair_entry *entry)
{
	TAILQ_REMOVE(&entry->share->queue, entry, link);
	entry->admitted = true;
	entry->pool = fair->routes ? emptiest_pool(fair, fair->routes[entry->route]) : 0;
	entry->gpu = entry->needs_gpu ? free_gpu(fair) : 0;
	fair->busy_gpus |= (UINT64_C(1) << entry->gpu) >> 1;
	entry->share->running++;
	entry->share->used_us += SANDBOX_COST_US;
	fair->running++;
	fair->committed_bytes += entry->limit_bytes;
	set_usage(fair, entry, LOAD_YOUNG, min64(entry->limit_bytes, ASSUMED_BYTES));
}

void fair_update(struct fair *fair, struct fair_entry *entry, bool busy, int64_t cpu_us, int64_t memory_bytes)
{
	if (cpu_us > entry->cpu_us) {
		entry->share->used_us += cpu_us - entry->cpu_us;
		entry->cpu_us = cpu_us;
	}
	int64_t load = entry->cpu_us < YOUNG_CPU_US ? LOAD_YOUNG : LOAD_PER_CPU;

	set_usage(fair, entry, busy ? load : 0, memory_bytes < 0 ? entry->used_bytes : memory_bytes);
}

void fair_park(struct fair *fair, int64_t more_bytes)
{
	fair->parked_bytes += more_bytes;
	fair->used_bytes += more_bytes;
}

bool fair_parked_too_much(const struct fair *fair)
{
	return fair->parked_bytes > fair->limits.memory_bytes / 4 * 3;
}

void fair_remove(struct fair *fair, struct fair_entry *entry)
{
	struct share *share = entry->share;

	if (entry->admitted) {
		set_usage(fair, entry, 0, 0);
		fair->busy_gpus &= ~((UINT64_C(1) << entry->gpu) >> 1);
		share->running--;
		fair->running--;
		fair->committed_bytes -= entry->limit_bytes;
	} else {
		TAILQ_REMOVE(&share->queue, entry, link);
	}
	entry->share = NULL;
	drop_if_unused(share);
}
