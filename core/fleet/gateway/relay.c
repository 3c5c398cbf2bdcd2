#include "core/fleet/gateway/relay.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/fleet/gateway/nodes.h"
#include "core/fleet/gateway/remote_step.h"
#include "core/fleet/transport/queue.h"
#include "core/schedule/lost.h"

#include <sodium.h>
#include <sys/epoll.h>

/* The scheduler's first roster waits this long for answers to the roll call. */
#define ROLL_CALL_US (200 * MS_US)

void relay_post(struct relay *relay, const char *node, uint64_t tunnel, enum wire_kind kind, struct bytes body)
{
	char subject[SUBJECT_SIZE];

	tunnel_post(&relay->broker,
		    node ? broker_subject(relay->config, subject, "node.%s.link", node)
			 : broker_subject(relay->config, subject, "nodes"),
		    (struct wire_head){.gateway = relay->id, .tunnel = tunnel}, kind, body);
}

static void set_queue_problem(struct relay *relay, const struct error *problem)
{
	if (strcmp(problem->text, relay->queue_problem.text) != 0 && *problem->text)
		log_line("%s", problem->text);
	relay->queue_problem = *problem;
}

/* Repeatable. A broker that restarts has forgotten all of it. */
static void create_queue(struct relay *relay)
{
	struct error problem = {0};

	if (queue_create(&relay->broker, !relay->has_been_fresh, &problem) == 0)
		relay->has_been_fresh = true;
	for (size_t i = 0; i < ROSTER_POOLS; i++)
		relay->members.pools[i].has_consumer = false;
	set_queue_problem(relay, &problem);
	relay->doubts_queue = false;
}

static void create_consumers(struct relay *relay)
{
	struct error problem;

	for (struct node_pool *pool = relay->members.pools; pool < relay->members.pools + ROSTER_POOLS; pool++) {
		if (!pool->nodes || pool->has_consumer || !relay->broker.connected || *relay->queue_problem.text)
			continue;
		pool->has_consumer = queue_add_pool(&relay->broker, pool->id, &problem) == 0;
		if (!pool->has_consumer)
			set_queue_problem(relay, &problem);
	}
}

/* Both logs say why a node is idle, each time that the reason changes. */
static void explain_idle_nodes(struct relay *relay)
{
	struct member *member;

	LIST_FOREACH (member, &relay->members.all, link) {
		auto_buffer struct buffer text = {0};

		members_explain(&relay->members, member, &text);
		uint64_t told = wire_hash(buffer_bytes(&text));

		if (text.size && told != member->told) {
			log_line("the node %s %s", member->name, text.data);
			relay_post(relay, member->name, 0, WIRE_NOTICE, buffer_bytes(&text));
		}
		member->told = told;
	}
}

static void count_members(struct relay *relay)
{
	members_count(&relay->members, !relay->broker.connected     ? &relay->broker.problem
				       : *relay->queue_problem.text ? &relay->queue_problem
								    : NULL);
	create_consumers(relay);
	relay->recount = false;
	relay->roster_due = true;
}

static int publish_roster(struct relay *relay)
{
	struct roster *roster = &relay->members.roster;

	roster->connected = relay->broker.connected;
	roster->heard_all = relay->is_first || relay->connected_ticks > 2 * LEASE_TICKS;
	roster->redeliveries = relay->redeliveries;
	roster->abandoned_steps = relay->abandoned_steps;
	relay->roster_due = false;
	if (bytes_equal((struct bytes){(const char *)roster, sizeof *roster},
			(struct bytes){(const char *)&relay->published, sizeof *roster}))
		return 0;
	/* The scheduler may be waiting for us to take its steps, so we must not wait for it. */
	relay->roster_due = !io_wait(relay->channel_fd, POLLOUT, 0);
	if (relay->roster_due)
		return 0;
	memcpy(&relay->published, roster, sizeof *roster);
	explain_idle_nodes(relay);
	nodes_publish(relay);
	/* The scheduler first, so that it knows of whatever a worker is about to ask for. */
	return message_send(relay->channel_fd, roster, sizeof *roster, NULL) < 0 ? -1
										 : roster_write(relay->config, roster);
}

static void after_connection_change(struct relay *relay)
{
	if (relay->broker.connected) {
		create_queue(relay);
		relay_post(relay, NULL, 0, WIRE_ROLL_CALL, (struct bytes){0});
	}
	relay->recount = true;
}

static void take_message(void *context, natsMsg *message)
{
	struct relay *relay = context;
	struct wire_offer offer;
	struct frame frame;
	int parsed = wire_parse(broker_data(message), &frame);

	if (parsed < 0 || !*frame.head.node)
		return;
	if (parsed > 0)
		relay->recount |= members_hear(&relay->members, frame.head.node, NULL);
	else if (frame.head.kind != WIRE_OFFER)
		remote_step_take_frame(relay, &frame);
	else if (wire_read_offer(frame.body, &offer))
		relay->recount |= members_hear(&relay->members, frame.head.node, &offer);
}

static void ask_about_lost(void *context, const char *node, uint64_t tunnel)
{
	struct relay *relay = context;

	if (members_find(&relay->members, node))
		relay_post(relay, node, tunnel, WIRE_RESET, (struct bytes){0});
}

static void tick(struct relay *relay)
{
	bool new_lease = relay->ticks++ % LEASE_TICKS == 0;

	if (broker_check(&relay->broker))
		after_connection_change(relay);
	else if (relay->broker.connected && (*relay->queue_problem.text || (relay->doubts_queue && new_lease)))
		create_queue(relay);
	relay->connected_ticks += relay->broker.connected;
	members_tick(&relay->members);
	count_members(relay);
	for (struct remote_step *remote = LIST_FIRST(&relay->steps), *next; remote; remote = next) {
		next = LIST_NEXT(remote, link);
		remote_step_tick(relay, remote);
	}
	nodes_publish(relay);
	if (new_lease)
		relay->lost_count = lost_each(relay->config, ask_about_lost, relay);
	relay->recount = true;
}

static void take_messages(struct relay *relay)
{
	if (broker_drain(&relay->broker, take_message, relay))
		after_connection_change(relay);
}

/* Returns false when the scheduler has gone. */
static bool take_step(struct relay *relay)
{
	auto_fds struct fds fds = FDS_NONE;
	struct relay_step step;
	int got = message_receive(relay->channel_fd, &step, sizeof step, &fds, NULL);

	if (got == 1)
		remote_step_add(relay, &step, &fds);
	return got == 1;
}

static int prepare(struct relay *relay, const struct access *access, struct error *err)
{
	randombytes_buf(&relay->id, sizeof relay->id);
	relay->members.config = relay->config;
	relay->is_first = lost_begin(relay->config);
	tunnels_init(&relay->tunnels, &relay->broker);
	broker_subject(relay->config, relay->broker.subscriptions[0], "gateway");
	if (broker_open(&relay->broker, relay->config, access, "gateway", err) < 0)
		return -1;
	relay->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (epoll_ctl(relay->epoll_fd, EPOLL_CTL_ADD, relay->channel_fd, &(struct epoll_event){EPOLLIN, {relay}}) < 0 ||
	    epoll_ctl(relay->epoll_fd, EPOLL_CTL_ADD, relay->broker.wake_fd,
		      &(struct epoll_event){EPOLLIN, {&relay->broker}}) < 0)
		return error_set(err, errno, "set up epoll");
	tick(relay);
	if (relay->broker.connected)
		clock_sleep_us(ROLL_CALL_US);
	take_messages(relay);
	count_members(relay);
	return publish_roster(relay) < 0 ? error_set(err, errno, "publish the roster") : 0;
}

int relay_main(const struct config *config, const struct access *access, int channel_fd)
{
	static struct relay relay;
	const int64_t tick_us = config->nats_lease_seconds * SECOND_US / LEASE_TICKS;
	struct error err;

	relay.config = config;
	relay.channel_fd = channel_fd;
	if (prepare(&relay, access, &err) < 0) {
		log_line("%s", err.text);
		return 1;
	}
	for (int64_t next_tick_us = clock_now_us() + tick_us;;) {
		struct epoll_event event;

		/* One event at a time: handling one may free what a second points to. */
		if (epoll_wait(relay.epoll_fd, &event, 1, relay.roster_due ? 1 : clock_poll_ms(next_tick_us)) == 1) {
			if (event.data.ptr == &relay.broker)
				take_messages(&relay);
			else if (event.data.ptr != &relay)
				remote_step_take_event(&relay, event.data.ptr);
			else if (!take_step(&relay))
				return 0;
		}
		if (clock_now_us() >= next_tick_us) {
			take_messages(&relay);
			tick(&relay);
			next_tick_us = clock_now_us() + tick_us;
		}
		if (relay.recount)
			count_members(&relay);
		if (relay.roster_due && publish_roster(&relay) < 0)
			return 1;
	}
}
