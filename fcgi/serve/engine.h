/* The part of the service that runs jobs. Its processes come in crews that live and die together: each exits when
 * their socket closes, and the next spawner sweeps away whatever was running.
 *
 *   on one machine   scheduler, spawner
 *   on a gateway     scheduler, relay; and with gateway_runs_jobs, a node's crew as well
 *   on a node        scheduler (for its own trials), spawner, node */
#pragma once

#include "fcgi/serve/instance.h"
#include "fcgi/serve/role.h"

struct crew {
	enum instance_part part;
	int config_fd;
	int listen_fd;             /* the scheduler's; held here, so that clients wait out a restart */
	pid_t pids[ROLE_NODE + 1]; /* by role; 0 when not running */
	int64_t started_us;
};

struct engine {
	struct instance instance;
	struct crew crews[2];
	size_t crew_count;
};

/* A fleet's settings, so that a mistake stops the command, and is not found by a role again at each of its restarts. */
int engine_check(const struct config *config, struct error *err);

/* Starts nothing. config->instance.part says which crews there are. */
int engine_add_crews(struct engine *engine, struct config *config, struct error *err);

int crew_start(struct crew *crew, struct error *err);

/* Whether none of it runs. If only some has died, this sees to it that the rest does. */
bool crew_has_ended(const struct crew *crew);

/* Ends every sandbox, and refuses the clients that are waiting. Repeatable. */
void engine_stop(struct engine *engine);
void engine_close(struct engine *engine);

/* For a command that runs jobs without a server, or beside one: opens and starts an engine with a throwaway state
 * directory. claim_open() then works with `config`. Follow with engine_close(), whatever this returns.
 * On success it returns in a child process. The parent cleans up, so that a signal or a crash leaves nothing. */
int engine_start_alone(struct engine *engine, struct config *config, char **argv, struct error *err);
