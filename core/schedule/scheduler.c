#include "core/schedule/scheduler.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/schedule/lost.h"
#include "core/schedule/state.h"

#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>

void client_answer(struct client *client, const struct answer *answer, const struct fds *fds)
{
	if (message_send(client->fd, answer, sizeof *answer, fds) < 0)
		shutdown(client->fd, SHUT_RDWR);
}

static void release(struct scheduler *scheduler, struct client *client)
{
	while (!LIST_EMPTY(&client->waiters))
		steps_abandon(scheduler, LIST_FIRST(&client->waiters));
	session_leave(scheduler, client);
	if (client->share)
		fair_unclaim(&scheduler->fair, client->share);
	client->share = NULL;
	client->followers_due = 0;
}

static void drop_client(struct scheduler *scheduler, struct client *client)
{
	release(scheduler, client);
	LIST_REMOVE(client, link);
	close(client->fd);
	free(client);
}

static void accept_client(struct scheduler *scheduler, int listen_fd)
{
	int fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct client *client = fd < 0 ? NULL : calloc(1, sizeof *client);

	if (!client) {
		/* Out of descriptors or memory: the listener stays readable, so do not spin on it. */
		if (errno != EAGAIN)
			clock_sleep_us(MS_US);
		close_fd(&fd);
		return;
	}
	client->source = SOURCE_CLIENT;
	client->fd = fd;
	LIST_INSERT_HEAD(&scheduler->clients, client, link);
	if (epoll_ctl(scheduler->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {client}}) < 0)
		drop_client(scheduler, client);
}

/* A gateway that has just started does not know what its predecessor left running. */
static bool is_settled(const struct scheduler *scheduler, const char *id)
{
	return *id && !session_named(scheduler, id) && !steps_exist_for(scheduler, id) &&
	       (!scheduler->executor.is_relay ||
		(scheduler->executor.roster.heard_all && !lost_has(scheduler->config, id)));
}

static int greet(struct scheduler *scheduler, struct client *client, const struct ask *ask)
{
	struct answer answer = {
		.kind = ANSWER_READY, .waiting = scheduler->fair.claims, .running = scheduler->fair.running};

	if (client->share)
		return -1;
	memcpy(client->id, ask->id, CLAIM_ID_SIZE - 1);
	if (!scheduler->executor.status.ready && !(scheduler->executor.is_relay && (ask->flags & ASK_RESUMED))) {
		answer.kind = ANSWER_UNAVAILABLE;
		answer.report.fault = scheduler->executor.status.problem;
	} else if (ask->kind == ASK_STATUS) {
		answer.queued = *client->id ? 0 : fair_queued(&scheduler->fair);
		answer.settled = is_settled(scheduler, client->id);
		answer.idle_gib_us = session_idle_gib_us(scheduler, client->id);
	} else if (!(client->share =
			     fair_claim(&scheduler->fair, ask->account, ask->concurrency, ask->flags & ASK_RESUMED))) {
		answer.kind = ANSWER_FULL;
	}
	client_answer(client, &answer, NULL);
	return 0;
}

static int tell_load(const struct scheduler *scheduler, const struct client *client)
{
	struct load load;

	load_measure(scheduler, &load);
	return client->share ? -1 : message_send(client->fd, &load, sizeof load, NULL);
}

static int take_ask(struct scheduler *scheduler, struct client *client)
{
	auto_fds struct fds fds = FDS_NONE;
	struct ask ask;
	int got = message_receive(client->fd, &ask, sizeof ask, &fds, NULL);

	if (got != 1)
		return got < 0 && errno == EAGAIN ? 0 : -1;
	switch (ask.kind) {
	case ASK_STATUS:
	case ASK_CLAIM:
		return greet(scheduler, client, &ask);
	case ASK_STEP:
		return client->share ? steps_submit(scheduler, client, &ask, &fds) : -1;
	case ASK_INPUT:
		return steps_give_input(scheduler, client, ask.tag, &fds);
	case ASK_CANCEL:
		steps_cancel(scheduler, client, ask.tag);
		return 0;
	case ASK_RELEASE:
		release(scheduler, client);
		return 0;
	case ASK_LOAD:
		return tell_load(scheduler, client);
	case ASK_OPEN_SESSION:
	case ASK_JOIN_SESSION:
	case ASK_FIND_SESSION:
	case ASK_END_SESSION:
		return session_take_ask(scheduler, client, &ask);
	case ASK_HAND_OVER:
	case ASK_TAKE_OVER:
		return moving_take_ask(scheduler, client, &ask, &fds);
	default:
		return -1;
	}
}

/* An empty fleet keeps its last size, so that the sessions and the steps that wait for it are left alone. */
static void follow_roster(struct scheduler *scheduler)
{
	const struct roster *roster = &scheduler->executor.roster;
	struct fair_limits *limits = &scheduler->fair.limits;

	fair_use_pools(&scheduler->fair, roster->pool_cpus, roster->routes);
	if (!roster->nodes)
		return;
	limits->sandboxes = roster->sandboxes;
	limits->gpus = min64(roster->gpus, FAIR_MOST_GPUS);
	limits->memory_bytes = roster->memory_bytes;
	limits->committed_bytes = roster->committed_bytes;
}

static int prepare(struct scheduler *scheduler, const struct config *config, int listen_fd, int executor_fd,
		   struct error *err)
{
	static enum source listener = SOURCE_LISTENER, executor = SOURCE_EXECUTOR;
	int64_t memory_bytes = config->memory_budget_mb * MIB;

	scheduler->fair.limits = (struct fair_limits){
		.cpus = config->cpus,
		.sandboxes = config->max_sandboxes,
		.claims = config->max_waiting,
		.account_sandboxes = config->account_concurrency,
		.gpus = config_gpu_count(config),
		.memory_bytes = memory_bytes,
		.committed_bytes = memory_bytes / 100 * config->memory_overcommit_percent,
	};
	scheduler->most_sessions = config->max_sessions;
	cache_init(&scheduler->cache, config->compile_cache_entries, config->compile_cache_mb * MIB);
	scheduler->config = config;
	if (executor_open(&scheduler->executor, executor_fd, config->instance.part == PART_GATEWAY, err) < 0)
		return -1;
	if (scheduler->executor.is_relay)
		follow_roster(scheduler);
	scheduler->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (fcntl(listen_fd, F_SETFL, O_NONBLOCK) < 0 ||
	    epoll_ctl(scheduler->epoll_fd, EPOLL_CTL_ADD, listen_fd, &(struct epoll_event){EPOLLIN, {&listener}}) < 0 ||
	    epoll_ctl(scheduler->epoll_fd, EPOLL_CTL_ADD, scheduler->executor.fd,
		      &(struct epoll_event){EPOLLIN, {&executor}}) < 0)
		return error_set(err, errno, "set up epoll");
	return 0;
}

int scheduler_main(const struct config *config, int listen_fd, int executor_fd)
{
	static struct scheduler scheduler;
	struct error err;

	if (prepare(&scheduler, config, listen_fd, executor_fd, &err) < 0) {
		log_line("%s", err.text);
		return 1;
	}
	for (;;) {
		int64_t due_us = min64(session_tend(&scheduler), cache_tend(&scheduler.cache, clock_now_us()));
		struct epoll_event event;

		/* One event at a time: handling one may free what a second points to. */
		if (epoll_wait(scheduler.epoll_fd, &event, 1, clock_poll_ms(due_us)) != 1)
			continue;
		switch (*(enum source *)event.data.ptr) {
		case SOURCE_EXECUTOR:
			if (!executor_update(&scheduler.executor))
				return 0;
			follow_roster(&scheduler);
			break;
		case SOURCE_LISTENER:
			accept_client(&scheduler, listen_fd);
			break;
		case SOURCE_CLIENT:
			if (take_ask(&scheduler, event.data.ptr) < 0)
				drop_client(&scheduler, event.data.ptr);
			break;
		case SOURCE_STEP:
			steps_take_report(&scheduler, event.data.ptr);
			break;
		case SOURCE_ARRIVALS:
			moving_take_arrivals(&scheduler);
			break;
		}
		steps_start_due(&scheduler);
	}
}
