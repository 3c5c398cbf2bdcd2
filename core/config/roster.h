/* What a gateway knows of its fleet. The relay sends it to the scheduler, and leaves it in the run directory for every
 * other role. */
#pragma once

#include "core/base/buffer.h"
#include "core/config/config.h"
#include "core/protocol/spawner.h"

#define ROSTER_POOLS 32
/* Not a pool: where a step goes, to be failed, when no node has been able to run it for a long time. */
#define POOL_NOWHERE 0
#define ROSTER_ROUTES (LANGUAGE_MAX * ISOLATION_COUNT)

struct roster_language {
	int64_t nodes;
	uint32_t isolations; /* the tiers that those nodes have */
	uint64_t toolchain;  /* the one that jobs get, or last got; 0 if there never was one */
	char version[40];
};

struct roster {
	bool ready, connected;
	bool heard_all; /* every living node has had time to end an earlier gateway's sandboxes */
	struct error problem;
	int64_t nodes, draining_nodes, unused_nodes;
	int64_t cpus, sandboxes, memory_bytes, committed_bytes, gpus;
	int64_t cgroup_version;               /* the lowest */
	uint32_t isolations, past_isolations; /* a bit for each tier that a node has, and has ever had */
	int64_t redeliveries, abandoned_steps;
	int64_t pool_cpus[ROSTER_POOLS];
	uint32_t routes[ROSTER_ROUTES]; /* a bit for each pool that can run such a step; none while it should wait */
	struct roster_language languages[LANGUAGE_MAX];
};

enum node_state {
	NODE_WORKING,
	NODE_DRAINING,
	NODE_REFUSED,
};

/* For the operator's eyes only, and so kept apart from the roster, which has a fixed size. */
struct roster_node {
	char name[NODE_NAME_SIZE];
	uint32_t state, isolations;
	int64_t running, cpus, memory_bytes, gpus, languages;
	char message[512]; /* why it gets no work, or not in all its languages */
};

static inline size_t roster_route(const struct step_spec *spec)
{
	return (size_t)(spec->language % LANGUAGE_MAX) * ISOLATION_COUNT + spec->isolation % ISOLATION_COUNT;
}

int roster_write(const struct config *config, const struct roster *roster);

/* Before the relay has written one, it is that of an empty fleet. */
void roster_read(const struct config *config, struct roster *roster);

/* `nodes` is an array of struct roster_node. The second returns its length. */
int roster_write_nodes(const struct config *config, struct bytes nodes);
size_t roster_read_nodes(const struct config *config, struct buffer *nodes);

/* How many sandboxes there may be at a time: in the fleet, or without one on this machine. */
int64_t roster_sandboxes(const struct config *config);
/* The same for CPUs. */
int64_t roster_cpus(const struct config *config);

/* Fails, and says how to fix it, if no node has the language. The error's code is EAGAIN when that may pass by
 * itself. */
int roster_require(const struct roster *roster, const struct config *config, const struct language *language,
		   struct error *err);

/* The same for a tier. */
int roster_require_isolation(const struct roster *roster, enum isolation isolation, struct error *err);

/* Fails if the nodes that have the language are not those that have the tier. Succeeds without a fleet. */
int roster_require_both(const struct config *config, const struct language *language, enum isolation isolation,
			struct error *err);
