#include "fcgi/http/threads.h"

/* Beyond the queue's own bound, for the requests that are being read or refused. */
#define SPARE_THREADS 512
#define KEPT_FROM_WORK 64
#define ACCOUNT_GROUPS 256

static atomic_long all_working, working_by_account[ACCOUNT_GROUPS];

static int64_t most_working(const struct config *config)
{
	return config->max_waiting * 9 / 8 + SPARE_THREADS;
}

int64_t threads_most(const struct config *config)
{
	return most_working(config) + KEPT_FROM_WORK;
}

static atomic_long *working_for(const struct work *work)
{
	return &working_by_account[work->caller.account.id % ACCOUNT_GROUPS];
}

bool threads_enter(struct work *work)
{
	long all = all_working++, own = (*working_for(work))++;
	int64_t most = most_working(work->config);

	if (all < most && own < most - KEPT_FROM_WORK)
		return true;
	threads_leave(work);
	return work_deny(work, DENIAL_BUSY, "queue_full", "Too many requests are in progress; try again");
}

void threads_leave(const struct work *work)
{
	all_working--;
	(*working_for(work))--;
}
