/* Keeps the roles running. It reads nothing from them or from any client. It runs as the service's user, with root
 * as its saved uid, which it takes up only to start a role and to clean up at the end. */
#pragma once

#include "fcgi/serve/engine.h"
#include "fcgi/serve/nginx.h"

#define SUPERVISOR_CHILDREN 66

struct child {
	enum role role;
	pid_t pid; /* 0 when not running */
	int64_t started_us;
};

struct supervisor {
	struct engine engine;
	struct nginx nginx;
	char fcgi_socket[CONFIG_PATH_SIZE + 64];
	int fcgi_fd;
	struct child children[SUPERVISOR_CHILDREN];
	size_t child_count;
};

/* Takes the sockets and drops to the service's user. A node has only its engine. Follow with supervisor_close(),
 * whatever this returns. */
int supervisor_open(struct supervisor *supervisor, struct config *config, char **argv, struct error *err);

/* Starts the roles that are not running, unless one has only just been started. */
void supervisor_start_roles(struct supervisor *supervisor);

/* Restarts what dies until SIGTERM or SIGINT, then lets the requests in progress finish. */
void supervisor_run(struct supervisor *supervisor);
void supervisor_close(struct supervisor *supervisor);
