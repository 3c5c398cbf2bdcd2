#include "core/schedule/fair.h"

#include "core/base/clock.h"
#include "core/base/scope.h"

/* Load is counted in halves of a CPU. A job that has just started counts one, since it spends part of its short
 * life waiting for other processes and would leave a core idle. A sleeper counts nothing. */
#define LOAD_PER_CPU 2
#define LOAD_YOUNG 1
#define YOUNG_CPU_US (20 * MS_US)
/* An account below its share starts a job even on a full machine, up to this much oversubscription. */
#define MOST_OVERLOAD 8
/* What a sandbox costs besides its program, so that many empty jobs are not free. */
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

void fair_enqueue(struct share *share, struct ticket *ticket, int64_t limit_bytes)
{
	*ticket = (struct ticket){.share = share, .limit_bytes = limit_bytes};
	TAILQ_INSERT_TAIL(&share->queue, ticket, link);
}

int64_t fair_queued(const struct fair *fair)
{
	const struct ticket *ticket;
	const struct share *share;
	int64_t count = 0;

	LIST_FOREACH (share, &fair->shares, link)
		TAILQ_FOREACH (ticket, &share->queue, link)
			count++;
	return count;
}

static bool has_cpu(const struct fair *fair, const struct share *share, int64_t accounts)
{
	int64_t capacity = fair->limits.cpus * LOAD_PER_CPU;

	return fair->load < capacity ||
	       (share->load < max64(1, capacity / max64(1, accounts)) && fair->load < MOST_OVERLOAD * capacity);
}

static bool has_sandbox(const struct fair *fair, const struct share *share)
{
	int64_t most = fair->limits.sandboxes;

	if (share->concurrency && share->running >= share->concurrency)
		return false;
	return fair->running < most - (share->running >= reserve_of(most) ? most / 8 : 0);
}

static bool has_memory(const struct fair *fair, const struct ticket *ticket)
{
	if (!fair->running)
		return true;
	if (fair->used_bytes + min64(ticket->limit_bytes, ASSUMED_BYTES) > fair->limits.memory_bytes)
		return false;
	/* Limits that others reserved and do not use must not lock an account out altogether. */
	return !ticket->share->running || fair->committed_bytes + ticket->limit_bytes <= fair->limits.committed_bytes;
}

/* From 1; 0 when all are busy. */
static uint32_t free_gpu(const struct fair *fair)
{
	int lowest = __builtin_ctzll(~fair->busy_gpus) + 1;

	return lowest <= fair->limits.gpus ? (uint32_t)lowest : 0;
}

/* Waiting for a GPU does not hold up the account's other steps. */
static struct ticket *first_ready(const struct fair *fair, const struct share *share)
{
	struct ticket *ticket = TAILQ_FIRST(&share->queue);

	while (ticket && ticket->needs_gpu && !free_gpu(fair))
		ticket = TAILQ_NEXT(ticket, link);
	return ticket;
}

struct ticket *fair_next(struct fair *fair)
{
	struct share *share, *best = NULL, *short_of_memory = NULL;
	int64_t accounts = 0;

	LIST_FOREACH (share, &fair->shares, link)
		accounts += share->load || !TAILQ_EMPTY(&share->queue);
	LIST_FOREACH (share, &fair->shares, link) {
		const struct ticket *ticket = first_ready(fair, share);

		if (!ticket || !has_cpu(fair, share, accounts) || !has_sandbox(fair, share))
			continue;
		struct share **choice = has_memory(fair, ticket) ? &best : &short_of_memory;

		if (!*choice || share->used_us <= (*choice)->used_us)
			*choice = share;
	}
	/* Small jobs must not keep taking the memory that a large one, whose turn it is, waits for. */
	if (!best || (short_of_memory && short_of_memory->used_us < best->used_us && best->running))
		return NULL;
	return first_ready(fair, best);
}

static void set_usage(struct fair *fair, struct ticket *ticket, int64_t load, int64_t used_bytes)
{
	ticket->share->load += load - ticket->load;
	fair->load += load - ticket->load;
	fair->used_bytes += used_bytes - ticket->used_bytes;
	ticket->load = load;
	ticket->used_bytes = used_bytes;
}

void fair_admit(struct fair *fair, struct ticket *ticket)
{
	TAILQ_REMOVE(&ticket->share->queue, ticket, link);
	ticket->admitted = true;
	ticket->gpu = ticket->needs_gpu ? free_gpu(fair) : 0;
	fair->busy_gpus |= (UINT64_C(1) << ticket->gpu) >> 1;
	ticket->share->running++;
	ticket->share->used_us += SANDBOX_COST_US;
	fair->running++;
	fair->committed_bytes += ticket->limit_bytes;
	set_usage(fair, ticket, LOAD_YOUNG, min64(ticket->limit_bytes, ASSUMED_BYTES));
}

void fair_update(struct fair *fair, struct ticket *ticket, bool busy, int64_t cpu_us, int64_t memory_bytes)
{
	if (cpu_us > ticket->cpu_us) {
		ticket->share->used_us += cpu_us - ticket->cpu_us;
		ticket->cpu_us = cpu_us;
	}
	int64_t load = ticket->cpu_us < YOUNG_CPU_US ? LOAD_YOUNG : LOAD_PER_CPU;

	set_usage(fair, ticket, busy ? load : 0, memory_bytes < 0 ? ticket->used_bytes : memory_bytes);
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

void fair_remove(struct fair *fair, struct ticket *ticket)
{
	struct share *share = ticket->share;

	if (ticket->admitted) {
		set_usage(fair, ticket, 0, 0);
		fair->busy_gpus &= ~((UINT64_C(1) << ticket->gpu) >> 1);
		share->running--;
		fair->running--;
		fair->committed_bytes -= ticket->limit_bytes;
	} else {
		TAILQ_REMOVE(&share->queue, ticket, link);
	}
	ticket->share = NULL;
	drop_if_unused(share);
}
