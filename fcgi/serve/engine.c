#include "fcgi/serve/engine.h"

#include "core/base/io.h"
#include "core/base/message.h"
#include "core/base/scope.h"
#include "core/schedule/protocol.h"
#include "fcgi/serve/role.h"

#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

int engine_open(struct engine *engine, struct config *config, char **argv, struct error *err)
{
	char path[CONFIG_PATH_SIZE + 64];

	*engine = (struct engine){.config_fd = -1, .listen_fd = -1};
	if (instance_open(&engine->instance, config, argv, err) < 0 ||
	    (engine->config_fd = config_export(config, err)) < 0)
		return -1;
	/* The run directory is closed to everyone but the service's user. */
	engine->listen_fd = message_listen(config_run_path(config, SCHEDULER_SOCKET, path), SOCK_SEQPACKET, 0666);
	return engine->listen_fd < 0 ? error_set(err, errno, "listen on %.200s", path) : 0;
}

int engine_start(struct engine *engine, struct error *err)
{
	int pair[2];

	if (message_pair(pair) < 0)
		return error_set(err, errno, "create the spawner's socket");
	auto_close int spawner_fd = pair[0], scheduler_fd = pair[1];

	engine->spawner = (pid_t)max64(0, role_start(ROLE_SPAWNER, engine->config_fd, spawner_fd, -1));
	engine->scheduler =
		(pid_t)max64(0, role_start(ROLE_SCHEDULER, engine->config_fd, engine->listen_fd, scheduler_fd));
	return engine->spawner && engine->scheduler ? 0 : error_set(err, errno, "start the spawner and the scheduler");
}

static void end_child(pid_t *child)
{
	if (*child && kill(*child, SIGKILL) == 0)
		waitpid(*child, NULL, 0);
	*child = 0;
}

void engine_stop(struct engine *engine)
{
	close_fd(&engine->listen_fd);
	end_child(&engine->scheduler);
	end_child(&engine->spawner);
}

void engine_close(struct engine *engine)
{
	engine_stop(engine);
	close_fd(&engine->config_fd);
	if (engine->instance.config)
		instance_close(&engine->instance);
	if (*engine->scratch_state)
		io_remove_tree(engine->scratch_state);
}

int engine_start_alone(struct engine *engine, struct config *config, char **argv, struct error *err)
{
	char scratch[sizeof engine->scratch_state] = "/tmp/proctor-XXXXXX";

	*engine = (struct engine){.config_fd = -1, .listen_fd = -1};
	if (!mkdtemp(scratch))
		return error_set(err, errno, "create a directory in /tmp");
	snprintf(config->state_dir, sizeof config->state_dir, "%s", scratch);
	int status = engine_open(engine, config, argv, err);

	memcpy(engine->scratch_state, scratch, sizeof scratch);
	return status < 0 ? -1 : engine_start(engine, err);
}
