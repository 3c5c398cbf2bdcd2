/* How the supervisor holds new work back during an upgrade, and sees what its workers and housekeeper are doing. Orders
 * are queued signals. Marks are shared locks on a file in the run directory, so they end with their process. */
#pragma once

#include "core/config/config.h"

#include <signal.h>
#include <stdatomic.h>

#define INTAKE_SIGNAL SIGRTMIN

enum intake_order {
	INTAKE_OPEN,
	INTAKE_HELD,    /* nothing new starts */
	INTAKE_QUIET,   /* the same, and the upgrade waits for all that runs */
	INTAKE_LEAVING, /* for good, since another generation takes the new work */
};

enum intake_mark {
	MARK_WORKER_UP,
	MARK_HOUSEKEEPER_UP,
	MARK_OPEN, /* it has not yet obeyed an order to hold */
	MARK_BUSY,
	MARK_SERVES,      /* a worker's, beside MARK_BUSY */
	MARK_AWAITS,      /* a request cannot end until a submission has run */
	MARK_PREDECESSOR, /* the supervisor's: an earlier generation may still have sandboxes */
};

extern _Atomic enum intake_order intake_order;

/* The requests of this process that MARK_AWAITS stands for. */
extern atomic_long intake_awaiting;

/* Before any of the rest. A role's comes before its threads, and marks it open and busy. */
int intake_open(const struct config *config, bool is_role, struct error *err);

/* Sets intake_order if an order comes in time. Returns true if `also`, a blocked signal or 0, came instead. */
bool intake_listen(int also, int64_t patience_us);

void intake_mark(enum intake_mark mark, bool is_set);

/* By another process. */
bool intake_is_marked(enum intake_mark mark);
