/* What a gateway and its nodes say to each other through the broker. All of it is untrusted on arrival.
 *
 *   FLEET.work.POOL.ID      a ticket, in a JetStream work queue. It only names a step that waits at the gateway.
 *   FLEET.gateway           offers, and the nodes' ends of tunnels
 *   FLEET.nodes             the roll call
 *   FLEET.node.NAME.link    the gateway's ends of tunnels
 *   FLEET.node.NAME.ticket  what a node pulls
 *
 * A node that pulls a ticket opens a tunnel with WIRE_HELLO. The tunnel then carries what would have passed over the
 * step's control socket. A linked pair shares one tunnel, as its two lanes, and so one node. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/message.h"
#include "core/protocol/spawner.h"

/* Structures cross as they lie in memory. Raise this when one below, or in core/protocol/spawner.h or a parcel,
 * changes its meaning; a change of size is noticed without it. */
#define WIRE_REVISION 4U
#define WIRE_VERSION (WIRE_REVISION << 24 | (uint32_t)sizeof(struct wire_order) << 12 | sizeof(struct step_report))

#define WIRE_LANES 2
#define WIRE_PIECE_BYTES (2 << 20)
/* Peers speak this many times in a lease. */
#define LEASE_TICKS 5
/* A frozen session has nobody waiting for it, so it may sit out a longer silence. */
#define PARKED_LEASES 12

enum wire_kind {
	/* Outside any tunnel. */
	WIRE_OFFER = 1, /* from a node: a wire_offer */
	WIRE_ROLL_CALL, /* from a gateway: every node sends its offer, and ends the tunnels of any other gateway */
	WIRE_NOTICE,    /* from a gateway: text for the node's log */
	/* About a tunnel. Any of these may be lost. */
	WIRE_PING,
	WIRE_USAGE, /* a step_report */
	WIRE_RESET, /* from a gateway: end its sandboxes, and answer WIRE_GONE */
	WIRE_GONE,  /* from a node: it has no such tunnel, and nothing remains of its sandboxes */
	/* Numbered from here on. A gap breaks the tunnel. */
	WIRE_HELLO,  /* the ticket's id */
	WIRE_START,  /* a wire_order, with files */
	WIRE_ORDER,  /* a wire_order, with files */
	WIRE_CLOSE,  /* the scheduler has closed its end */
	WIRE_TAP,    /* one message of the tap */
	WIRE_RESULT, /* a step_report, with files */
	WIRE_FETCH,  /* from a node: a wire_fetch */
	WIRE_PIECE,  /* the answer, as a file */
	WIRE_SENT,   /* as a file, what a job has sent to its caller. No more follows until one of the next two */
	WIRE_MORE,
	WIRE_NO_MORE, /* the caller has stopped reading */
	WIRE_WANT,    /* send the next chunk */
	WIRE_CHUNK,
};

/* Followed by the body, and then by as much of the files as fits. */
struct wire_head {
	uint32_t version;
	char node[NODE_NAME_SIZE]; /* these two keep their place in every version */
	uint8_t kind, lane;
	uint8_t more; /* the rest comes in chunks, each when it is wanted */
	uint8_t unused;
	uint32_t sequence, body_size;
	uint64_t gateway;                /* random, for each start of its relay */
	uint64_t tunnel;                 /* random, from the node */
	int64_t file_sizes[MESSAGE_FDS]; /* by position; -1 where there is none */
};

struct wire_ticket {
	uint32_t version;
	uint64_t gateway, id;
};

struct wire_order {
	struct step_order order;
	char language[32]; /* by name, since tables differ */
	uint8_t lanes, has_tap;
	int64_t loan_sizes[JOB_MOST_LOANS]; /* -1 where there is none */
};

/* Asks for the next WIRE_PIECE_BYTES of one of the step's loans. */
struct wire_fetch {
	uint64_t loan;
	int64_t offset;
};

struct wire_language {
	char id[32], version[40];
	uint64_t entry;     /* a hash of its lines in the language table */
	uint64_t toolchain; /* a hash that is the same wherever the same toolchain is installed */
};

/* The settings that bear on a verdict or on this protocol. A node whose own differ is given nothing. */
#define WIRE_SETTINGS 12

/* Ends after its last language. */
struct wire_offer {
	/* With no CPUs it is draining. With no sandboxes either, that is for an upgrade, and it will be back. */
	int64_t cpus, sandboxes, memory_bytes, committed_bytes, gpus;
	int64_t cgroup_version;
	/* Nodes that agree in all from here on can take each other's steps, and form a pool with one queue. */
	int64_t settings[WIRE_SETTINGS];
	uint32_t isolations; /* a bit for each tier */
	uint32_t language_count;
	struct wire_language languages[LANGUAGE_MAX];
};

struct frame {
	struct wire_head head;
	struct bytes body, data;
};

/* Returns 0; 1 for another version, with only head.version and head.node filled in; or -1. */
int wire_parse(struct bytes message, struct frame *frame);

/* These return false for a body that is not what it should be. */
bool wire_read_report(struct bytes body, struct step_report *report);
bool wire_read_order(struct bytes body, struct wire_order *order);
bool wire_read_fetch(struct bytes body, struct wire_fetch *fetch);
bool wire_read_offer(struct bytes body, struct wire_offer *offer);

/* Letters, digits, '-' and '_': safe in a subject and as a file's name. */
bool wire_is_name(const char *name);

struct bytes wire_offer_bytes(const struct wire_offer *offer);
uint64_t wire_hash(struct bytes bytes);
uint64_t wire_pool(const struct wire_offer *offer);
