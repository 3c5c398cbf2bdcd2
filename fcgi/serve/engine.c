#include "fcgi/serve/engine.h"

#include "core/base/message.h"
#include "core/base/scope.h"
#include "core/protocol/scheduler.h"
#include "fcgi/serve/fleet.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

static int add_crew(struct engine *engine, const struct config *config, struct error *err)
{
	struct crew *crew = &engine->crews[engine->crew_count++];
	char path[CONFIG_PATH_SIZE + 64];

	*crew = (struct crew){.part = config->instance.part, .listen_fd = -1};
	if ((crew->config_fd = config_export(config, err)) < 0)
		return -1;
	/* The run directory is closed to everyone but the service's user. */
	crew->listen_fd = message_listen(config_run_path(config, scheduler_socket(config), path), SOCK_SEQPACKET, 0666);
	return crew->listen_fd < 0 ? error_set(err, errno, "listen on %.200s", path) : 0;
}

int engine_check(const struct config *config, struct error *err)
{
	auto_access struct access access = {0};

	if (config->instance.part == PART_WHOLE)
		return 0;
	return access_load(&access, config, err) < 0 ? -1 : fleet_load(err);
}

int engine_add_crews(struct engine *engine, struct config *config, struct error *err)
{
	if (add_crew(engine, config, err) < 0)
		return -1;
	if (config->instance.part != PART_GATEWAY || !config->gateway_runs_jobs)
		return 0;
	config->instance.part = PART_NODE;
	int status = add_crew(engine, config, err);

	config->instance.part = PART_GATEWAY;
	return status;
}

static bool start_member(struct crew *crew, enum role role, int first_fd, int second_fd)
{
	return (crew->pids[role] = role_start(role, (int[]){crew->config_fd, first_fd, second_fd}, 3));
}

int crew_start(struct crew *crew, struct error *err)
{
	int pair[2];

	if (message_pair(pair) < 0)
		return error_set(err, errno, "create the spawner's socket");
	auto_close int executor_fd = pair[0], scheduler_fd = pair[1];

	if (!start_member(crew, crew->part == PART_GATEWAY ? ROLE_RELAY : ROLE_SPAWNER, executor_fd, -1) ||
	    !start_member(crew, ROLE_SCHEDULER, crew->listen_fd, scheduler_fd) ||
	    (crew->part == PART_NODE && !start_member(crew, ROLE_NODE, scheduler_fd, -1)))
		return error_set(err, errno, "start the processes that run jobs");
	return 0;
}

bool crew_has_ended(const struct crew *crew)
{
	const pid_t *pids = crew->pids;

	/* These two share the spawner's socket, so it stays open while either lives. */
	if (crew->part == PART_NODE && !pids[ROLE_SCHEDULER] != !pids[ROLE_NODE])
		kill(pids[ROLE_NODE] ? pids[ROLE_NODE] : pids[ROLE_SCHEDULER], SIGKILL);
	return !pids[ROLE_SPAWNER] && !pids[ROLE_SCHEDULER] && !pids[ROLE_RELAY] && !pids[ROLE_NODE];
}

void engine_stop(struct engine *engine)
{
	for (struct crew *crew = engine->crews; crew < engine->crews + engine->crew_count; crew++) {
		close_fd(&crew->listen_fd);
		role_end(&crew->pids[ROLE_SCHEDULER]);
		for (size_t i = COUNT(crew->pids); i-- > 0;)
			role_end(&crew->pids[i]);
	}
}

void engine_close(struct engine *engine)
{
	engine_stop(engine);
	for (size_t i = 0; i < engine->crew_count; i++)
		close_fd(&engine->crews[i].config_fd);
	if (engine->instance.config)
		instance_close(&engine->instance);
}

/* Less those that the caller was told to ignore, as by nohup. */
static sigset_t ending_signals(void)
{
	static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
	struct sigaction action;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	for (size_t i = 0; i < COUNT(numbers); i++)
		if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&set, numbers[i]);
	return set;
}

/* Passes signals on to the command, closes the engine after it, and ends as it did. */
static _Noreturn void outlive(struct engine *engine, pid_t command, const sigset_t *signals)
{
	int status = W_EXITCODE(1, 0);

	while (waitpid(command, &status, WNOHANG) == 0) {
		int received = sigwaitinfo(signals, NULL);

		if (received > 0 && received != SIGCHLD)
			kill(command, received);
	}
	engine_close(engine);
	sigprocmask(SIG_UNBLOCK, signals, NULL);
	if (WIFSIGNALED(status))
		raise(WTERMSIG(status));
	_exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

int engine_start_alone(struct engine *engine, struct config *config, char **argv, struct error *err)
{
	sigset_t signals = ending_signals();

	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* A restart in a scope would lose what is buffered. */
	fflush(NULL);
	*engine = (struct engine){0};
	if (instance_open(&engine->instance, config, true, argv, err) < 0 ||
	    engine_add_crews(engine, config, err) < 0 || crew_start(engine->crews, err) < 0)
		return -1;
	pid_t command = fork();

	if (command < 0)
		return error_set(err, errno, "start a process");
	if (command > 0)
		outlive(engine, command, &signals);
	*engine = (struct engine){0};
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return sigprocmask(SIG_UNBLOCK, &signals, NULL);
}
