#include "core/fleet/node/node.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/fleet/node/offer.h"
#include "core/fleet/node/pulled_step.h"
#include "core/fleet/transport/queue.h"
#include "core/job/prepare.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

/* A full node still looks in the queue this often. The gateway releases more than the fleet has CPUs for only when
 * that is fair, as for a short step behind another account's endless loops, and someone must take it. */
#define GLANCE_US (20 * MS_US)
/* One waiting pull for this much room, so that nodes take turns in proportion to it. */
#define ROOM_PER_PULL 8
#define MOST_PULLS 16
/* After its sandboxes were told to end. */
#define LAST_WORDS_US (2 * SECOND_US)

struct loop {
	struct node node;
	int signal_fd;
	int64_t tick_us;
	char inbox[SUBJECT_SIZE];

	struct wire_offer offer; /* no settings until the first survey */
	uint64_t pool;           /* 0 until then, and while nothing can run */
	int64_t pulls, pulls_lapse_us, next_pull_us, next_glance_us;
	int64_t stop_us; /* 0 until SIGTERM */
	bool is_replaced;

	/* Shared with the survey's thread. */
	node_survey_fn *survey;
	pthread_mutex_t lock;
	struct wire_offer surveyed;
	int surveyed_fd;
};

static void post(struct loop *loop, uint64_t tunnel, enum wire_kind kind, struct bytes body)
{
	struct wire_head head = {.tunnel = tunnel};

	memcpy(head.node, loop->node.name, sizeof head.node);
	tunnel_post(&loop->node.broker, loop->node.gateway_subject, head, kind, body);
}

static void send_offer(struct loop *loop)
{
	if (loop->stop_us)
		loop->offer.cpus = 0;
	if (loop->is_replaced)
		loop->offer.sandboxes = 0;
	if (loop->pool)
		post(loop, 0, WIRE_OFFER, wire_offer_bytes(&loop->offer));
}

static void *keep_surveying(void *argument)
{
	struct loop *loop = argument;
	struct error err, said = {0};
	struct wire_offer offer;

	for (;; clock_sleep_us(SECOND_US)) {
		int status = loop->survey(loop->node.config, &offer, &err);

		if (status < 0 && strcmp(err.text, said.text) != 0)
			log_line("nothing can run. %s", (said = err).text);
		if (status <= 0)
			continue;
		pthread_mutex_lock(&loop->lock);
		loop->surveyed = offer;
		pthread_mutex_unlock(&loop->lock);
		eventfd_write(loop->surveyed_fd, 1);
	}
	return NULL;
}

static void take_survey(struct loop *loop)
{
	uint64_t before = loop->pool;
	eventfd_t unused;

	eventfd_read(loop->surveyed_fd, &unused);
	pthread_mutex_lock(&loop->lock);
	loop->offer = loop->surveyed;
	pthread_mutex_unlock(&loop->lock);
	loop->pool = wire_pool(&loop->offer);
	if (loop->pool != before)
		log_line("%s is ready, with %lld CPUs and %u languages", loop->node.name, (long long)loop->offer.cpus,
			 loop->offer.language_count);
	send_offer(loop);
}

/* Returns when it next has something to do. */
static int64_t pull(struct loop *loop, int64_t now_us)
{
	struct node *node = &loop->node;
	int64_t slots = node->config->max_sandboxes - node->fair.running - node->queued - node->greeted;
	int64_t room =
		fair_room(&node->fair, node->config->cpus, node->config->default_memory_mb * MIB) - node->greeted;

	/* A pull can be lost, as any message can. */
	if (now_us > loop->pulls_lapse_us)
		loop->pulls = 0;
	if (!loop->pool || loop->stop_us || !node->broker.connected || slots <= 0)
		return INT64_MAX;
	if (now_us < loop->next_pull_us)
		return loop->next_pull_us;
	if (room > 0 && node->queued == node->queued_for_gpu) {
		for (; loop->pulls < min64(MOST_PULLS, (min64(room, slots) - 1) / ROOM_PER_PULL + 1); loop->pulls++) {
			queue_pull(&node->broker, loop->pool, loop->inbox, loop->tick_us);
			loop->pulls_lapse_us = now_us + 2 * loop->tick_us;
		}
		loop->next_glance_us = now_us + GLANCE_US;
		return INT64_MAX;
	}
	if (loop->pulls || node->queued >= node->config->cpus || !fair_bears_more(&node->fair, node->config->cpus))
		return INT64_MAX;
	if (now_us < loop->next_glance_us)
		return loop->next_glance_us;
	queue_pull(&node->broker, loop->pool, loop->inbox, 0);
	loop->pulls++;
	loop->pulls_lapse_us = now_us + 2 * loop->tick_us;
	loop->next_glance_us = now_us + GLANCE_US;
	return INT64_MAX;
}

/* A ticket, or the status that ends a pull. */
static void take_pulled(struct loop *loop, natsMsg *message)
{
	struct broker *broker = &loop->node.broker;
	const char *receipt = nats.natsMsg_GetReply(message), *status = NULL;
	struct bytes data = broker_data(message);
	struct wire_ticket ticket = {0};

	loop->pulls -= loop->pulls > 0;
	if (!receipt || strncmp(receipt, "$JS.ACK.", strlen("$JS.ACK.")) != 0) {
		/* Anything but an empty queue: the gateway has not made the consumer yet, say. */
		if (nats.natsMsgHeader_Get(message, "Status", &status) != NATS_OK ||
		    (strcmp(status, "404") != 0 && strcmp(status, "408") != 0))
			loop->next_pull_us = clock_now_us() + loop->tick_us / 10;
		return;
	}
	if (data.size == sizeof ticket)
		memcpy(&ticket, data.data, sizeof ticket);
	if (ticket.version != WIRE_VERSION)
		queue_answer(broker, receipt, QUEUE_DONE);
	else if (loop->stop_us)
		queue_answer(broker, receipt, QUEUE_NOT_MINE);
	else
		pulled_step_open(&loop->node, &ticket, receipt);
}

#define FOR_PULLED(pulled, node)                                                                                       \
	for (struct pulled_step *pulled = LIST_FIRST(&(node)->steps), *next;                                           \
	     pulled && (next = LIST_NEXT(pulled, link), true); pulled = next)

static void take_notice(struct bytes body)
{
	char text[512];

	snprintf(text, sizeof text, "%.*s", (int)body.size, body.data);
	for (char *at = text; *at; at++)
		*at = isprint((unsigned char)*at) ? *at : '?';
	log_line("this node %s", text);
}

static void take_message(void *context, natsMsg *message)
{
	struct loop *loop = context;
	struct node *node = &loop->node;
	const char *subject = nats.natsMsg_GetSubject(message);
	struct frame frame;

	/* A ticket keeps the subject that it was stored under. */
	if (strcmp(subject, loop->inbox) == 0 ||
	    strncmp(subject + strcspn(subject, "."), ".work.", strlen(".work.")) == 0) {
		take_pulled(loop, message);
		return;
	}
	if (wire_parse(broker_data(message), &frame) != 0)
		return;
	struct tunnel *tunnel = tunnel_find(&node->tunnels, frame.head.tunnel);

	if (frame.head.kind == WIRE_ROLL_CALL) {
		FOR_PULLED (pulled, node)
			if (pulled->tunnel->head.gateway != frame.head.gateway)
				pulled_step_abandon(node, pulled);
		send_offer(loop);
	} else if (frame.head.kind == WIRE_NOTICE) {
		take_notice(frame.body);
	} else if (tunnel) {
		pulled_step_take_frame(node, tunnel->owner, &frame);
	} else if (loop->pool) {
		/* There is an offer only once the spawner has swept away what an earlier run left. */
		post(loop, frame.head.tunnel, WIRE_GONE, (struct bytes){0});
	}
}

static void after_connection_change(struct loop *loop)
{
	loop->pulls = 0;
	send_offer(loop);
}

static void take_messages(struct loop *loop)
{
	if (broker_drain(&loop->node.broker, take_message, loop))
		after_connection_change(loop);
}

static void tick(struct loop *loop)
{
	take_messages(loop);
	if (broker_check(&loop->node.broker))
		after_connection_change(loop);
	else
		send_offer(loop);
	FOR_PULLED (pulled, &loop->node)
		pulled_step_tick(&loop->node, pulled);
}

static void take_signal(struct loop *loop)
{
	struct signalfd_siginfo received;

	if (read(loop->signal_fd, &received, sizeof received) < 0 || loop->stop_us)
		return;
	loop->is_replaced = received.ssi_signo == NODE_REPLACED_SIGNAL;
	loop->stop_us = clock_now_us() + loop->node.config->drain_seconds * SECOND_US;
	send_offer(loop);
}

/* What has not ended in time goes back to the gateway, to run elsewhere. */
static bool has_drained(struct loop *loop, int64_t now_us)
{
	struct node *node = &loop->node;

	FOR_PULLED (pulled, node)
		if (now_us >= loop->stop_us)
			pulled_step_abandon(node, pulled);
		else
			pulled_step_evict(pulled);
	return (LIST_EMPTY(&node->steps) && !loop->pulls) || now_us >= loop->stop_us + LAST_WORDS_US;
}

static int prepare(struct loop *loop, const struct access *access, int spawner_fd, struct error *err)
{
	struct node *node = &loop->node;
	const struct config *config = node->config;
	pthread_t thread;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, NODE_REPLACED_SIGNAL);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	/* CPUs and sandboxes are kept to by pulling no more; a step that has come waits only for memory or a GPU. */
	offer_begin(config, &loop->offer);
	node->fair.limits = (struct fair_limits){.cpus = INT32_MAX,
						 .sandboxes = INT32_MAX,
						 .gpus = loop->offer.gpus,
						 .memory_bytes = loop->offer.memory_bytes,
						 .committed_bytes = loop->offer.committed_bytes};
	/* The scheduler on this machine shares the socket, and reads the spawner's one message. */
	node->spawner.fd = spawner_fd;
	tunnels_init(&node->tunnels, &node->broker);
	if (offer_name(config, node->name, err) < 0 || test_cache_init(&node->tests, config, err) < 0)
		return -1;
	broker_subject(config, node->gateway_subject, "gateway");
	broker_subject(config, loop->inbox, "node.%s.ticket", node->name);
	broker_subject(config, node->broker.subscriptions[0], "node.%s.*", node->name);
	broker_subject(config, node->broker.subscriptions[1], "nodes");
	if (broker_open(&node->broker, config, access, node->name, err) < 0)
		return -1;
	loop->tick_us = config->nats_lease_seconds * SECOND_US / LEASE_TICKS;
	loop->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	loop->surveyed_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	node->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	int *watched[] = {&loop->signal_fd, &loop->surveyed_fd, &node->broker.wake_fd};

	for (size_t i = 0; i < COUNT(watched); i++)
		if (epoll_ctl(node->epoll_fd, EPOLL_CTL_ADD, *watched[i],
			      &(struct epoll_event){EPOLLIN, {watched[i]}}) < 0)
			return error_set(err, errno, "set up epoll");
	prepare_in_background(config);
	return (errno = pthread_create(&thread, NULL, keep_surveying, loop)) ? error_set(err, errno, "start a thread")
									     : 0;
}

static void take_event(struct loop *loop, void *source)
{
	if (source == &loop->node.broker.wake_fd)
		take_messages(loop);
	else if (source == &loop->surveyed_fd)
		take_survey(loop);
	else if (source == &loop->signal_fd)
		take_signal(loop);
	else
		pulled_step_take_event(&loop->node, source);
}

int node_main(const struct config *config, const struct access *access, int spawner_fd, node_survey_fn *survey)
{
	static struct loop loop = {.lock = PTHREAD_MUTEX_INITIALIZER};
	struct node *node = &loop.node;
	struct error err;

	node->config = config;
	loop.survey = survey;
	if (prepare(&loop, access, spawner_fd, &err) < 0) {
		log_line("%s", err.text);
		return 1;
	}
	for (int64_t next_tick_us = 0; !node->spawner_lost;) {
		struct epoll_event event;

		if (clock_now_us() >= next_tick_us) {
			tick(&loop);
			next_tick_us = clock_now_us() + loop.tick_us;
		}
		pulled_step_start_due(node);
		int64_t now_us = clock_now_us(), wake_us = min64(next_tick_us, pull(&loop, now_us));

		if (loop.stop_us && has_drained(&loop, now_us))
			break;
		/* One event at a time: handling one may free what a second points to. */
		if (epoll_wait(node->epoll_fd, &event, 1, clock_poll_ms(wake_us)) == 1)
			take_event(&loop, event.data.ptr);
	}
	if (node->broker.connected)
		nats.natsConnection_FlushTimeout(node->broker.connection, LAST_WORDS_US / MS_US);
	return node->spawner_lost;
}
