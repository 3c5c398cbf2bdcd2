/* What the scheduler is doing at one moment, which it gives in answer to ASK_LOAD. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stdint.h>

#define LOAD_MOST_ACCOUNTS 50

struct load_share {
	int64_t account;
	int64_t claims, sessions;
	int64_t running, queued; /* steps */
};

struct load {
	bool ready;
	struct error problem;
	int64_t cpus, memory_bytes, most_sandboxes; /* on a gateway, the fleet's */
	double busy_cpus;
	int64_t used_bytes;
	struct load_share all;
	int64_t busiest_count;
	struct load_share busiest[LOAD_MOST_ACCOUNTS]; /* by their steps, the most first */
};
