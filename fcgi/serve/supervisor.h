/* Keeps the roles of one generation running: those that one version of the program runs with one configuration. It
 * reads only fixed-size answers from them, and nothing from a client. It runs as the service's user, with root as its
 * saved uid, which it takes up only to start a role and to clean up at the end. */
#pragma once

#include "fcgi/execution/intake.h"
#include "fcgi/serve/engine.h"
#include "fcgi/serve/front.h"
#include "fcgi/serve/note.h"

#define SUPERVISOR_CHILDREN 65

struct child {
	enum role role;
	pid_t pid; /* 0 when not running */
	int64_t started_us;
};

struct supervisor {
	struct engine engine;
	struct front front;
	int anchor_fd, signal_fd;
	struct child children[SUPERVISOR_CHILDREN];
	size_t child_count;
	enum intake_order order;
	struct note hold;          /* while its serial is not 0, the anchor waits for the answer */
	int64_t sessions_leave_us; /* when they may, though some request is still running; or 0 */
	int stops;                 /* how often it has been asked to */
};

/* With its engine's instance, its front and `anchor_fd` filled in. Drops to the service's user. A node has only its
 * engine. Follow with supervisor_close(), whatever this returns. */
int supervisor_open(struct supervisor *supervisor, struct error *err);

/* Starts the roles that are not running, unless one has only just been started. */
void supervisor_start_roles(struct supervisor *supervisor);

/* As store_missing_migrations(). The second applies them, and unpacks a restored backup. */
int supervisor_missing_migrations(const struct config *config, struct error *err);
int supervisor_migrate(const struct config *config, struct error *err);

/* Restarts what dies, until it is told to stop or to retire. Then lets the work in progress finish. */
void supervisor_run(struct supervisor *supervisor);
void supervisor_close(struct supervisor *supervisor);
