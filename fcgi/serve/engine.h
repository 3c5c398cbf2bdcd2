/* The part of the service that runs jobs: a spawner and a scheduler. They live and die as a pair, since either
 * exits when their socket closes, and the next spawner sweeps away whatever was running. */
#pragma once

#include "fcgi/serve/instance.h"

struct engine {
	struct instance instance;
	int config_fd;
	int listen_fd;            /* the scheduler's; held here, so that clients wait out a restart */
	pid_t spawner, scheduler; /* 0 when not running */
	char scratch_state[64];
};

/* Opens the instance, but starts nothing. */
int engine_open(struct engine *engine, struct config *config, char **argv, struct error *err);
int engine_start(struct engine *engine, struct error *err);

/* Ends every sandbox, and refuses the clients that are waiting. Repeatable. */
void engine_stop(struct engine *engine);
void engine_close(struct engine *engine);

/* For a command that runs jobs without a server, or beside one: opens and starts an engine with a throwaway state
 * directory. claim_open() then works with `config`. Follow with engine_close(), whatever this returns. */
int engine_start_alone(struct engine *engine, struct config *config, char **argv, struct error *err);
