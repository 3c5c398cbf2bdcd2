#include "fcgi/serve/successor.h"

#include "core/base/io.h"
#include "core/base/scope.h"
#include "core/config/roster.h"
#include "core/job/session.h"
#include "fcgi/serve/family.h"
#include "fcgi/serve/probe.h"
#include "fcgi/serve/supervisor.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define LOOK_EVERY_US (2 * MS_US)
/* A node answers a new gateway's greeting at once, so one that has not by then is gone. */
#define NODES_WAIT_US (5 * SECOND_US)

void successor_fixed_settings(const struct config *config, char *text, size_t size)
{
	snprintf(text, size,
		 "state_dir=%s\nlisten=%s\nsocket=%s\nsocket_group=%s\nuser=%s\nuid_base=%lld\nnginx=%s\nnats_url=%s\n",
		 config->state_dir, config->listen, config->socket, config->socket_group, config->user,
		 (long long)config->uid_base, config->nginx, *config->nats_url ? "set" : "");
}

static int check_fixed_settings(const struct config *config, struct note *note, struct error *err)
{
	char own[sizeof note->text] = "\n", wanted[sizeof own + 2], *rest = note->text;

	successor_fixed_settings(config, own + 1, sizeof own - 1);
	for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
		snprintf(wanted, sizeof wanted, "\n%s\n", line);
		if (!strstr(own, wanted))
			return error_set(err, 0, "the setting `%.*s` has changed, which needs a restart",
					 (int)strcspn(line, "="), line);
	}
	return 0;
}

static int require_ready(const struct config *config, struct error *err)
{
	struct service_status status = {0};

	if (service_status(config, "", &status, &status.problem) < 0 || !status.ready)
		return error_set(err, 0, "it can run nothing. %s", status.problem.text);
	return 0;
}

/* A fleet's own crew would take the old one's place at the broker, so one that is no part of the fleet is tried. */
static int try_sandbox_apart(struct config *copy, struct error *err)
{
	struct engine engine = {0};
	char path[CONFIG_PATH_SIZE + 64];

	copy->instance.part = PART_WHOLE;
	int status = engine_add_crews(&engine, copy, err) < 0 || crew_start(engine.crews, err) < 0
			     ? -1
			     : require_ready(copy, err);

	engine_close(&engine);
	unlink(config_run_path(copy, scheduler_socket(copy), path));
	return status;
}

static int require_alive(pid_t child, enum role role, struct error *err)
{
	siginfo_t death = {0};

	if (!child)
		return error_set(err, 0, "its %s could not be started", role_name(role));
	if (waitid(P_PID, (id_t)child, &death, WEXITED | WNOHANG | WNOWAIT) < 0 || !death.si_pid)
		return 0;
	return error_set(err, 0, "its %s %s %d; the service's log may say why", role_name(role), family_ending(&death),
			 death.si_status);
}

/* Until a worker and the housekeeper have opened their database. */
static int await_roles(const struct child *children, size_t count, struct error *err)
{
	while (count && !(intake_is_marked(MARK_WORKER_UP) && intake_is_marked(MARK_HOUSEKEEPER_UP))) {
		for (size_t i = 0; i < count; i++)
			if (require_alive(children[i].pid, children[i].role, err) < 0)
				return -1;
		clock_sleep_us(LOOK_EVERY_US);
	}
	return 0;
}

/* In a directory of their own, with an empty database. After the real migration it would be too late to find that they
 * fail. */
static int try_roles(struct config *copy, struct error *err)
{
	struct child children[] = {{.role = ROLE_WORKER}, {.role = ROLE_HOUSEKEEPER}};
	auto_fds struct fds fds = FDS_NONE;
	char path[CONFIG_PATH_SIZE + 64];

	snprintf(copy->instance.state_dir, CONFIG_PATH_SIZE, "%.1000s/trial", copy->instance.run_dir);
	memcpy(copy->instance.run_dir, copy->instance.state_dir, CONFIG_PATH_SIZE);
	copy->prepare_languages = false;
	copy->allow_local = true;
	if (mkdir(copy->instance.state_dir, 0700) < 0 || message_pair(fds.at + 2) < 0 ||
	    (fds.at[1] = message_listen(config_run_path(copy, "fcgi.sock", path), SOCK_STREAM, 0600)) < 0)
		return error_set(err, errno, "prepare a trial in %s", copy->instance.state_dir);
	if (supervisor_migrate(copy, err) < 0)
		return error_wrap(err, "the migration of an empty database failed");
	if (intake_open(copy, false, err) < 0 || (fds.at[0] = config_export(copy, err)) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(children); i++)
		children[i].pid = role_start(children[i].role, fds.at, 4);
	int status = await_roles(children, COUNT(children), err) < 0 ? -1 : probe_worker(fds.at[1], err);

	for (size_t i = 0; i < COUNT(children); i++)
		role_end(&children[i].pid);
	io_remove_tree(copy->instance.state_dir);
	return status;
}

static int try_nginx(const struct front *front, const struct config *config, int *conf_fd, struct error *err)
{
	char path[CONFIG_PATH_SIZE + 64];
	int status = 1;

	if (nginx_configure(&front->nginx, config, front->fcgi_socket, err) < 0)
		return -1;
	pid_t child = nginx_start(&front->nginx, config, true);

	if (!child || waitpid(child, &status, 0) < 0 || status)
		return error_set(err, 0, "nginx refuses its new configuration; the service's log says why");
	*conf_fd = open(config_run_path(config, NGINX_CONF, path), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	return *conf_fd < 0 ? error_set(err, errno, "open %s", path) : 0;
}

/* Returns an enum need, or -1. */
static int check(struct supervisor *supervisor, struct config *config, int *conf_fd, struct error *err)
{
	enum instance_part part = config->instance.part;
	auto_free struct config *copy = malloc(sizeof *copy);

	if (!copy)
		return error_set(err, errno, "copy the configuration");
	*copy = *config;
	if ((part == PART_NODE || (part == PART_GATEWAY && config->gateway_runs_jobs)) &&
	    try_sandbox_apart(copy, err) < 0)
		return -1;
	*copy = *config;
	if (supervisor_open(supervisor, err) < 0)
		return -1;
	if (part == PART_NODE)
		return NEED_GONE;
	int missing = supervisor_missing_migrations(config, err);

	if (missing < 0 ||
	    (part == PART_WHOLE && (crew_start(supervisor->engine.crews, err) < 0 || require_ready(config, err) < 0)) ||
	    try_roles(copy, err) < 0 || intake_open(config, false, err) < 0 ||
	    (*config->listen && try_nginx(&supervisor->front, config, conf_fd, err) < 0))
		return -1;
	return part == PART_GATEWAY ? NEED_GONE : missing || config_gpu_count(config) ? NEED_QUIET : NEED_NOTHING;
}

static int prepare(struct supervisor *supervisor, struct config *config, struct note *note, struct fds *handed,
		   struct error *err)
{
	struct fds given = FDS_NONE;
	auto_close int conf_fd = -1;

	if (check_fixed_settings(config, note, err) < 0 || engine_check(config, err) < 0 ||
	    instance_join(&supervisor->engine.instance, config, handed->at[HANDED_LOCK], err) < 0)
		return -1;
	front_adopt(&supervisor->front, config, handed);
	fds_close(handed);
	int need = check(supervisor, config, &conf_fd, err);

	if (need < 0)
		return -1;
	given.at[HANDED_CONFIG] = supervisor->engine.crews[0].config_fd;
	given.at[HANDED_NGINX_CONF] = conf_fd;
	return note_send(supervisor->anchor_fd, (struct note){.serial = note->serial, .numbers = {need}}, &given) < 0
		       ? error_set(err, errno, "answer the running service")
		       : 0;
}

/* Minutes may have passed since the checks, and this is the last moment at which the old version can go on. */
static int migrate_database(const struct supervisor *supervisor, struct error *err)
{
	const struct config *config = supervisor->engine.instance.config;
	const pid_t *pids = supervisor->engine.crews[0].pids;

	if (config->instance.part == PART_WHOLE && (require_alive(pids[ROLE_SCHEDULER], ROLE_SCHEDULER, err) < 0 ||
						    require_alive(pids[ROLE_SPAWNER], ROLE_SPAWNER, err) < 0))
		return -1;
	return config->instance.part == PART_NODE ? 0 : supervisor_migrate(config, err);
}

static void await_nodes(const struct config *config, int64_t nodes)
{
	struct roster roster = {0};

	for (int64_t deadline_us = clock_now_us() + NODES_WAIT_US; roster.nodes < nodes && clock_now_us() < deadline_us;
	     roster_read(config, &roster))
		clock_sleep_us(LOOK_EVERY_US);
}

static int serve(struct supervisor *supervisor, int64_t nodes, int sessions_fd, struct error *err)
{
	const struct config *config = supervisor->engine.instance.config;

	intake_mark(MARK_PREDECESSOR, true);
	supervisor->order = INTAKE_HELD;
	supervisor_start_roles(supervisor);
	await_nodes(config, nodes);
	if (session_take_over(config, sessions_fd, err) < 0)
		return -1;
	supervisor->order = INTAKE_OPEN;
	supervisor_start_roles(supervisor);
	return await_roles(supervisor->children, supervisor->child_count, err);
}

/* Leaves the last question in *note. */
static int take_over(struct supervisor *supervisor, struct config *config, struct note *note, struct error *err)
{
	auto_fds struct fds fds = FDS_NONE;

	if (!note_receive(supervisor->anchor_fd, note, &fds) || note->kind != NOTE_SUCCEED)
		return error_set(err, 0, "this version cannot take over from the running one, which needs a restart");
	dup2(fds.at[HANDED_LOG], STDOUT_FILENO);
	dup2(fds.at[HANDED_LOG], STDERR_FILENO);
	if (prepare(supervisor, config, note, &fds, err) < 0)
		return -1;
	while (note_receive(supervisor->anchor_fd, note, &fds)) {
		bool serves = note->kind == NOTE_SERVE;

		if ((serves ? serve(supervisor, note->numbers[0], fds.at[0], err) : migrate_database(supervisor, err)) <
		    0)
			return -1;
		note_answer(supervisor->anchor_fd, note, 0, NULL);
		if (serves)
			return 0;
	}
	return error_set(err, 0, "the running service has ended");
}

int successor_main(struct config *config, int anchor_fd, struct error *err)
{
	static struct supervisor supervisor;
	struct note note = {0};

	supervisor = (struct supervisor){.front = FRONT_NONE, .anchor_fd = anchor_fd, .signal_fd = -1};
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	int status = take_over(&supervisor, config, &note, err);

	if (status == 0)
		supervisor_run(&supervisor);
	supervisor_close(&supervisor);
	/* Only now, since the anchor kills a successor that has failed. */
	return status < 0 && note.serial && note_answer(anchor_fd, &note, 0, err) == 0 ? 1 : status;
}
