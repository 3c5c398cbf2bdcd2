/* The relay's own structures, shared by its loop (relay.c), its steps (remote_step.c) and their loans (lend.c). */
#pragma once

#include "core/fleet/gateway/members.h"
#include "core/fleet/transport/tunnel.h"

/* One step. The scheduler holds the other end of its control socket, and takes us for its keeper. */
struct remote_lane {
	struct remote_step *remote;
	struct relay_step step;
	struct fds input; /* kept while it may have to start again */
	int control_fd;   /* -1 once it has ended */
	int tap_fd;
	int loan_fds[JOB_MOST_LOANS], link_fd; /* see lend.h */
	struct buffer unsent;                  /* for the link, from `sent_bytes` on */
	size_t sent_bytes;
	bool cancelled, parked, closed;
};

struct remote_step {
	LIST_ENTRY(remote_step) link;
	uint64_t id;
	struct remote_lane lanes[WIRE_LANES];
	unsigned lane_count;
	struct tunnel *tunnel; /* NULL while no node has it */
	int waited_ticks, losses;
	char shunned[NODE_NAME_SIZE]; /* a node where it has just failed; or "" */
	bool committed;               /* something of it has been passed on, so it cannot start again */
	bool unconfirmed;             /* a node that had it has not said that its sandbox is gone */
};

/* A step whose sandbox failed. Its client sends it again as a new one, which is recognised by these. */
struct failure {
	char execution[CLAIM_ID_SIZE], node[NODE_NAME_SIZE];
	int64_t parcel_bytes;
};

struct relay {
	const struct config *config;
	uint64_t id, last_step_id;
	int epoll_fd, channel_fd;
	struct broker broker;
	struct tunnels tunnels;
	struct members members;
	struct roster published;
	uint64_t published_nodes; /* a hash */
	LIST_HEAD(, remote_step) steps;
	struct error queue_problem; /* "" while the stream is there */
	bool is_first;              /* no relay has run before on this state directory */
	bool has_been_fresh, doubts_queue, recount, roster_due;
	int64_t connected_ticks, ticks, redeliveries, abandoned_steps;
	size_t lost_count;
	struct failure failures[64]; /* a ring */
	size_t failure_count;
};
