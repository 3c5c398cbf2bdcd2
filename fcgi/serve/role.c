#include "fcgi/serve/role.h"

#include "core/base/io.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/sandbox/spawner/spawner.h"
#include "core/schedule/scheduler.h"
#include "fcgi/http/worker.h"
#include "fcgi/routes/routes.h"
#include "fcgi/serve/fleet.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* A role that asked the kernel would take init for its parent, had that died first, and run for ever. */
#define PARENT_VARIABLE "PROCTOR_PARENT"

enum {
	CONFIG_FD = 3,
	FIRST_FD,
	SECOND_FD,
	THIRD_FD,
};

static const char *const names[] = {
	[ROLE_SPAWNER] = "spawner", [ROLE_SCHEDULER] = "scheduler",
	[ROLE_WORKER] = "worker",   [ROLE_HOUSEKEEPER] = "housekeeper",
	[ROLE_NGINX] = "nginx",     [ROLE_RELAY] = "relay",
	[ROLE_NODE] = "node",
};

const char *role_name(enum role role)
{
	return names[role];
}

int role_enter(const int *fds, size_t count)
{
	int moved[4], keep[4], null_fd = open("/dev/null", O_RDONLY);
	struct rlimit files;
	sigset_t none;

	/* The supervisor keeps root only as its saved uid. */
	if (setresuid((uid_t)-1, 0, (uid_t)-1) == 0 && (setresuid(0, 0, 0) < 0 || setresgid(0, 0, 0) < 0))
		return -1;
	for (size_t i = 0; i < count; i++)
		moved[i] = fcntl(fds[i] < 0 ? null_fd : fds[i], F_DUPFD, 16);
	if (dup2(null_fd, STDIN_FILENO) < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		if ((keep[i] = dup2(moved[i], CONFIG_FD + (int)i)) < 0)
			return -1;
	io_close_others(keep, count);
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	sigemptyset(&none);
	/* Its own session, so that Ctrl-C reaches only the supervisor, which stops the rest in order. */
	return setrlimit(RLIMIT_NOFILE, &files) < 0 || setsid() < 0 || chdir("/") < 0
		       ? -1
		       : sigprocmask(SIG_SETMASK, &none, NULL);
}

int role_drop_privileges(const struct config *config, pid_t parent, int death_signal)
{
	uid_t uid = config->instance.uid;
	gid_t gid = config->instance.gid;

	if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0))
		return -1;
	/* After the change of uid, which clears it. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_PDEATHSIG, death_signal) < 0)
		return -1;
	errno = ESRCH;
	return getppid() == parent ? 0 : -1;
}

pid_t role_start(enum role role, const int *fds, size_t count)
{
	char parent[16];

	snprintf(parent, sizeof parent, "%d", getpid());
	pid_t child = fork();

	if (child != 0)
		return (pid_t)max64(0, child);
	if (role_enter(fds, count) == 0 && setenv(PARENT_VARIABLE, parent, 1) == 0) {
		/* Sandboxes start as copies of the spawner, so it should hold nothing of the operator's. */
		if (role == ROLE_SPAWNER)
			clearenv();
		/* Even when an installation has replaced the file, this is the program that the supervisor runs. */
		execl("/proc/self/exe", "proctor", ROLE_COMMAND, names[role], NULL);
	}
	log_line("cannot start the %s: %s", names[role], strerror(errno));
	_exit(1);
}

void role_end(pid_t *child)
{
	if (*child && kill(*child, SIGKILL) == 0)
		waitpid(*child, NULL, 0);
	*child = 0;
}

int role_main(const char *name)
{
	struct error err;
	const struct config *config = config_import(CONFIG_FD, &err);
	char title[32];

	log_set_role(name);
	if (!config) {
		log_line("%s", err.text);
		return 2;
	}
	close(CONFIG_FD);
	snprintf(title, sizeof title, "proctor-%s", name);
	prctl(PR_SET_NAME, title);
	signal(SIGPIPE, SIG_IGN);
	/* A file-size limit should be an error that is handled, as a full disk is. */
	signal(SIGXFSZ, SIG_IGN);
	if (strcmp(name, names[ROLE_SPAWNER]) == 0)
		return spawner_main(config, FIRST_FD);
	bool is_relay = strcmp(name, names[ROLE_RELAY]) == 0, is_node = strcmp(name, names[ROLE_NODE]) == 0;
	auto_access struct access access = {0};

	if ((is_relay || is_node) && access_load(&access, config, &err) < 0) {
		log_line("%s", err.text);
		return 1;
	}
	if (role_drop_privileges(config, (pid_t)strtol(getenv(PARENT_VARIABLE) ?: "", NULL, 10), SIGKILL) < 0) {
		log_line("cannot drop privileges: %s", strerror(errno));
		return 1;
	}
	/* Without exit handlers, which would race the threads of the broker's library. */
	if (is_relay || is_node)
		_exit(fleet_main(config, &access, is_relay, FIRST_FD));
	if (strcmp(name, names[ROLE_SCHEDULER]) == 0)
		return scheduler_main(config, FIRST_FD, SECOND_FD);
	return strcmp(name, names[ROLE_WORKER]) == 0
		       ? worker_main(config, &routes, FIRST_FD, (int[]){SECOND_FD, THIRD_FD})
		       : housekeeper_main(config);
}
