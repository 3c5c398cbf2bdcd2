#include "fcgi/http/budget.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "core/cgroup/tree.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

/* Small requests are bounded by the queue's length, and must not wait behind large ones. */
#define FREE_BYTES ((size_t)128 * 1024)
#define WAIT_US (10 * SECOND_US)
/* The share of the host's memory that memory_budget_mb leaves by default. */
#define HOST_SHARE 5

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t freed = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, request) holders;

size_t budget_bytes(const struct config *config)
{
	static atomic_size_t automatic;

	if (config->request_memory_mb)
		return (size_t)(config->request_memory_mb * MIB);
	if (!automatic)
		automatic = (size_t)(tree_memory_bytes(config) / HOST_SHARE / config->workers);
	return automatic;
}

/* The last quarter is kept for accounts that hold nothing, so that one's flood does not shut the others out. */
static bool has_room(const struct request *request, size_t bytes)
{
	size_t most = budget_bytes(request->config), others = 0;
	bool account_holds = false;
	const struct request *holder;

	if (bytes <= request->held_bytes || bytes <= FREE_BYTES)
		return true;
	LIST_FOREACH (holder, &holders, holding) {
		if (holder == request)
			continue;
		others += holder->held_bytes;
		account_holds |= holder->caller.account.id == request->caller.account.id;
	}
	return !others || others + bytes <= most - (account_holds ? most / 4 : 0);
}

static bool hold(struct request *request, size_t bytes, int64_t deadline_us)
{
	struct timespec deadline = {deadline_us / SECOND_US, deadline_us % SECOND_US * 1000};

	if (request->held_bytes <= FREE_BYTES && bytes <= FREE_BYTES) {
		request->held_bytes = bytes;
		return true;
	}
	pthread_mutex_lock(&mutex);
	while (!has_room(request, bytes) && pthread_cond_clockwait(&freed, &mutex, CLOCK_MONOTONIC, &deadline) == 0)
		;
	bool granted = has_room(request, bytes);

	if (granted) {
		if (request->held_bytes > FREE_BYTES)
			LIST_REMOVE(request, holding);
		if (bytes > FREE_BYTES)
			LIST_INSERT_HEAD(&holders, request, holding);
		if (bytes < request->held_bytes)
			pthread_cond_broadcast(&freed);
		request->held_bytes = bytes;
	}
	pthread_mutex_unlock(&mutex);
	return granted;
}

bool budget_hold(struct request *request, size_t bytes)
{
	return hold(request, bytes, request->arrived_us + WAIT_US);
}

bool budget_try_more(struct request *request, size_t bytes)
{
	return hold(request, request->held_bytes + bytes, 0);
}
