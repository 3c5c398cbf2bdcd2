/* The service's main process. It holds what outlasts an upgrade: its pid, the instance, the sockets and nginx. A
 * supervisor, its child, runs all the rest. It runs as the service's user, with root as its saved uid, and reads
 * nothing from a role or a client. */
#pragma once

#include "fcgi/serve/supervisor.h"

struct generation {
	pid_t pid; /* of its supervisor; 0 once that has ended */
	int fd;
	siginfo_t death;
};

#define GENERATION_NONE ((struct generation){.fd = -1})

struct anchor {
	struct instance instance;
	struct front front;
	struct child nginx;
	char **argv;
	char program[CONFIG_PATH_SIZE]; /* the path that the service was started by, where an upgrade looks */
	int signal_fd, control_fd;
	int command_fd; /* of the `proctor upgrade` in progress, or -1 */
	struct generation current;
	struct generation other;             /* the new one until it serves, and then the old one */
	int next_program_fd, next_config_fd; /* what this process becomes when the old one has ended; or -1 */
	int64_t patience_us;                 /* that the command allows */
	int64_t sweep_due_us;
	bool is_up, is_upgrading, has_failed;
	int stops; /* how often it has been asked to */
};

/* Brings a service's first supervisor to where it serves. */
typedef int anchor_start_fn(struct supervisor *supervisor, void *context, struct error *err);

/* Runs the service, and returns its exit status or -1. This returns in each supervisor too. In a program that an
 * upgrade has started, it takes the running service over. */
int anchor_main(struct config *config, char **argv, anchor_start_fn *start, void *context, struct error *err);

/* Whether this program was executed by an anchor, to go on in its place; and doing so. */
bool anchor_is_inherited(void);
int anchor_resume(char **argv);

/* Waits a moment for `fd`, which may be -1, and meanwhile does the anchor's chores. Returns whether it is readable. */
bool anchor_wait(struct anchor *anchor, int fd);

/* The procedure of upgrade.c, for the command that is on `command_fd`. */
void anchor_upgrade(struct anchor *anchor);

/* Undoes family_raise(). */
void anchor_lower(const struct anchor *anchor);

/* As root, since a supervisor is that as it starts and as it ends. For a `pid` of 0 this does nothing. */
void anchor_signal(const struct anchor *anchor, pid_t pid, int signal_number);

/* Removes the sandboxes that a generation other than the current one has left. Until that succeeds it is tried again,
 * and no record's cleanup is marked done. */
void anchor_sweep(struct anchor *anchor);
