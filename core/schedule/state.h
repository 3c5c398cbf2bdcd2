/* The scheduler's own structures, shared by its connections (scheduler.c) and its steps (task.c). */
#pragma once

#include "core/schedule/cache.h"
#include "core/schedule/executor.h"
#include "core/schedule/fair.h"

/* What an epoll event points to. */
enum source {
	SOURCE_LISTENER,
	SOURCE_EXECUTOR,
	SOURCE_CLIENT,
	SOURCE_TASK,
};

struct client {
	enum source source;
	LIST_ENTRY(client) link;
	int fd;
	char id[CLAIM_ID_SIZE];
	struct share *share; /* NULL until it has a claim */
	LIST_HEAD(, waiter) waiters;
	int open_steps, followers_due;
};

/* One client's interest in a task. A compile can have many. */
struct waiter {
	LIST_ENTRY(waiter) of_client;
	TAILQ_ENTRY(waiter) of_task;
	struct client *client;
	struct task *task;
	uint32_t tag;
	int64_t asked_us;
};

enum task_state {
	TASK_QUEUED,
	TASK_AWAITING_INPUT, /* from its first waiter */
	TASK_RUNNING,
	TASK_UNCLEAN, /* answered, but its sandbox is not yet known to be gone */
};

struct task {
	enum source source;
	enum task_state state;
	LIST_ENTRY(task) link;
	struct ticket ticket;
	struct ask ask;
	struct fds input;
	int control_fd;
	bool cancelled;
	int64_t started_us, credited_us;
	struct task *partner;
	TAILQ_HEAD(, waiter) waiters;
};

struct scheduler {
	int epoll_fd;
	struct executor executor;
	struct fair fair;
	struct cache cache;
	LIST_HEAD(, client) clients;
	/* Compiles apart, since each new one looks through those that have not finished. */
	LIST_HEAD(task_list, task) compiles, others;
};

/* A client that cannot take an answer is shut down, and dropped at its next event. */
void client_answer(struct client *client, const struct answer *answer, const struct fds *fds);

/* These take over *fds when they need them, and return -1 for a client that broke the protocol. */
int task_submit(struct scheduler *scheduler, struct client *client, const struct ask *ask, struct fds *fds);
int task_give_input(struct scheduler *scheduler, struct client *client, uint32_t tag, struct fds *fds);
void task_cancel(struct scheduler *scheduler, struct client *client, uint32_t tag);
void task_abandon(struct scheduler *scheduler, struct waiter *waiter);

void task_take_report(struct scheduler *scheduler, struct task *task);
void task_start_due(struct scheduler *scheduler);
bool task_exists_for(const struct scheduler *scheduler, const char *id);
