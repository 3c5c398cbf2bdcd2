/* The service's processes. Each starts by executing this program again, so that it inherits no memory. */
#pragma once

#include "core/config/config.h"

#define ROLE_COMMAND "role"

enum role {
	ROLE_SPAWNER,
	ROLE_SCHEDULER,
	ROLE_RELAY,
	ROLE_NODE,
	ROLE_WORKER,
	ROLE_HOUSEKEEPER,
	ROLE_NGINX, /* another program; see nginx.h */
};

const char *role_name(enum role role);

/* Returns the child's pid, or 0. `fds` are the sealed configuration and up to three more, which may be -1. */
pid_t role_start(enum role role, const int *fds, size_t count);

/* Kills and reaps it, unless *child is 0, as it is afterwards. */
void role_end(pid_t *child);

/* In a new child: a session of its own, no blocked signals, and `fds` at 3 and up. */
int role_enter(const int *fds, size_t count);

/* Becomes the service's user for good, and asks for `death_signal` when `parent` dies. Fails if it has. */
int role_drop_privileges(const struct config *config, pid_t parent, int death_signal);

/* `proctor role NAME` */
int role_main(const char *name);

int housekeeper_main(const struct config *config);
