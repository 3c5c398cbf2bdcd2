#include "fcgi/serve/anchor.h"

#include "core/base/io.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/cgroup/tree.h"
#include "fcgi/serve/family.h"
#include "fcgi/serve/successor.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#define COMMAND_WAIT_MS 2000
#define SWEEP_PAUSE_US (5 * SECOND_US)

static int prepare(struct anchor *anchor, char **argv, struct error *err)
{
	*anchor = (struct anchor){.front = FRONT_NONE,
				  .argv = argv,
				  .signal_fd = family_open(err),
				  .control_fd = -1,
				  .command_fd = -1,
				  .current = GENERATION_NONE,
				  .other = GENERATION_NONE,
				  .next_program_fd = -1,
				  .next_config_fd = -1};
	return anchor->signal_fd;
}

static void listen_for_commands(struct anchor *anchor)
{
	char path[INSTANCE_CONTROL_SIZE];

	if (geteuid() != 0)
		return;
	/* The state directory's lock is held, so a socket of this name is a dead service's. */
	unlink(instance_control_path(anchor->instance.config, path));
	if ((anchor->control_fd = message_listen(path, SOCK_SEQPACKET | SOCK_NONBLOCK, 0600)) < 0)
		log_line("`proctor upgrade` will not work, since %s cannot be made: %s", path, strerror(errno));
}

static void stop_listening(struct anchor *anchor)
{
	char path[INSTANCE_CONTROL_SIZE];

	if (anchor->control_fd >= 0)
		unlink(instance_control_path(anchor->instance.config, path));
	close_fd(&anchor->control_fd);
}

static int open_anchor(struct anchor *anchor, struct config *config, struct error *err)
{
	instance_find_program(anchor->program);
	if (engine_check(config, err) < 0 || instance_open(&anchor->instance, config, false, anchor->argv, err) < 0 ||
	    front_open(&anchor->front, config, err) < 0)
		return -1;
	listen_for_commands(anchor);
	if (family_lower(config, err) < 0)
		return -1;
	return anchor->front.nginx.listen_fd >= 0 &&
			       (nginx_clear(config, err) < 0 ||
				nginx_configure(&anchor->front.nginx, config, anchor->front.fcgi_socket, err) < 0)
		       ? -1
		       : 0;
}

/* sd_notify(3), without libsystemd: every library is mapped into the root processes too. */
static void notify_systemd(const char *state)
{
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	size_t length = path ? strlen(path) : 0;

	if (!length || length > sizeof address.sun_path)
		return;
	auto_close int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	memcpy(address.sun_path, path, length);
	if (*path == '@')
		address.sun_path[0] = '\0';
	if (sendto(fd, state, strlen(state), 0, (struct sockaddr *)&address,
		   (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)) < 0)
		log_line("cannot tell systemd that the service is ready: %s", strerror(errno));
}

static void bury(void *context, const siginfo_t *death)
{
	struct anchor *anchor = context;
	struct generation *generation = death->si_pid == anchor->current.pid ? &anchor->current : &anchor->other;

	if (death->si_pid == generation->pid) {
		generation->pid = 0;
		generation->death = *death;
	} else if (death->si_pid == anchor->nginx.pid) {
		/* Its workers outlive a killed master. It is not reaped yet, so its group's number is still its own. */
		kill(-death->si_pid, SIGKILL);
		anchor->nginx.pid = 0;
		if (!anchor->stops)
			family_log_restart(ROLE_NGINX, death);
	}
}

static const char *why_not_now(const struct anchor *anchor)
{
	return anchor->stops                  ? "the service is stopping"
	       : anchor->is_upgrading         ? "another upgrade is in progress"
	       : anchor->next_program_fd >= 0 ? "the version before the last upgrade is still finishing its work"
					      : NULL;
}

static void take_command(struct anchor *anchor)
{
	auto_close int fd = accept4(anchor->control_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct ucred peer;
	struct note note;
	struct error err;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 || peer.uid != 0 ||
	    !io_wait(fd, POLLIN, COMMAND_WAIT_MS) || !note_receive(fd, &note, NULL) || note.kind != NOTE_UPGRADE)
		return;
	if (why_not_now(anchor)) {
		error_set(&err, 0, "%s", why_not_now(anchor));
		note_answer(fd, &note, 0, &err);
		return;
	}
	anchor->command_fd = take_fd(&fd);
	anchor->is_upgrading = true;
	anchor->patience_us = note.numbers[0] * SECOND_US;
}

bool anchor_wait(struct anchor *anchor, int fd)
{
	struct pollfd watched[] = {
		{fd, POLLIN, 0}, {anchor->is_up ? anchor->control_fd : -1, POLLIN, 0}, {anchor->signal_fd, POLLIN, 0}};

	if (anchor->front.nginx.listen_fd >= 0 && !anchor->nginx.pid && !anchor->stops &&
	    family_is_due(&anchor->nginx.started_us))
		anchor->nginx.pid = nginx_start(&anchor->front.nginx, anchor->instance.config, false);
	poll(watched, COUNT(watched), FAMILY_PAUSE_MS);
	anchor->stops += family_tend(anchor->signal_fd, bury, anchor);
	if (watched[1].revents)
		take_command(anchor);
	return watched[0].revents;
}

void anchor_lower(const struct anchor *anchor)
{
	struct error err;

	if (family_lower(anchor->instance.config, &err) < 0)
		log_line("%s", err.text);
}

void anchor_signal(const struct anchor *anchor, pid_t pid, int signal_number)
{
	family_raise();
	if (pid)
		kill(pid, signal_number);
	anchor_lower(anchor);
}

void anchor_sweep(struct anchor *anchor)
{
	struct error err;

	family_raise();
	if ((anchor->instance.is_unswept = tree_sweep(anchor->instance.config, GROUPS_OF_OTHERS, &err) < 0))
		log_line("cleanup failed: %s", err.text);
	else
		note_send(anchor->current.fd, (struct note){.kind = NOTE_ALONE}, NULL);
	anchor->sweep_due_us = clock_now_us() + SWEEP_PAUSE_US;
	anchor_lower(anchor);
}

static void end_command(struct anchor *anchor, const struct error *failure)
{
	note_answer(anchor->command_fd, &(struct note){0}, 0, failure);
	close_fd(&anchor->command_fd);
}

/* The last step of an upgrade. The note waits in a socket of its own, with every descriptor that must last. */
static void become_next(struct anchor *anchor)
{
	struct note note = {.kind = NOTE_ANCHOR, .numbers = {anchor->current.pid, anchor->nginx.pid}};
	auto_close int program_fd = take_fd(&anchor->next_program_fd), config_fd = take_fd(&anchor->next_config_fd);
	auto_fds struct fds pair = FDS_NONE;
	struct fds handed = FDS_NONE;
	struct error err;

	close_fd(&anchor->other.fd);
	memcpy(note.text, anchor->program, sizeof anchor->program);
	front_lend(&anchor->front, &handed);
	handed.at[HANDED_LOCK] = anchor->instance.lock_fd;
	handed.at[HANDED_CONFIG] = config_fd;
	handed.at[HANDED_CONTROL] = anchor->control_fd;
	handed.at[HANDED_SUPERVISOR] = anchor->current.fd;
	handed.at[HANDED_COMMAND] = anchor->command_fd;
	family_raise();
	if (message_pair(pair.at) == 0 && note_send(pair.at[0], note, &handed) == 0)
		note_execute(program_fd, anchor->argv, pair.at[1]);
	error_set(&err, errno, "the new version serves, but the main process could not execute it");
	log_line("%s", err.text);
	end_command(anchor, &err);
	/* Its configuration is the old generation's, so it cannot lead another upgrade. */
	stop_listening(anchor);
	anchor_lower(anchor);
	/* By that configuration the new generation's sandboxes are the others', so none may be swept. */
	anchor->instance.is_unswept = false;
	note_send(anchor->current.fd, (struct note){.kind = NOTE_ALONE}, NULL);
}

static void take_news(struct anchor *anchor)
{
	struct note note;

	if (!note_receive(anchor->current.fd, &note, NULL)) {
		close_fd(&anchor->current.fd);
	} else if (note.kind == NOTE_SERVING) {
		anchor->is_up = true;
		notify_systemd("READY=1");
	}
}

static void tell_to_stop(const struct anchor *anchor, const struct generation *generation, bool is_again)
{
	if (is_again)
		note_send(generation->fd, (struct note){.kind = NOTE_HURRY}, NULL);
	else
		anchor_signal(anchor, generation->pid, SIGTERM);
}

static void stop_supervisors(struct anchor *anchor)
{
	anchor->stops += !anchor->stops;
	for (int told = 0; anchor->current.pid || anchor->other.pid; anchor_wait(anchor, -1)) {
		if (told == anchor->stops)
			continue;
		tell_to_stop(anchor, &anchor->current, told);
		tell_to_stop(anchor, &anchor->other, told);
		told++;
	}
}

static void stop_nginx(struct anchor *anchor)
{
	int64_t deadline_us = clock_now_us() + LAST_WORDS_US;

	front_refuse(&anchor->front);
	if (anchor->nginx.pid)
		kill(anchor->nginx.pid, SIGQUIT);
	for (int stops = anchor->stops; anchor->nginx.pid && clock_now_us() < deadline_us && anchor->stops == stops;)
		anchor_wait(anchor, -1);
}

/* Returns the exit status. A supervisor that exits has said why. */
static int run(struct anchor *anchor)
{
	const siginfo_t *death = &anchor->current.death;

	while (anchor->current.pid && !anchor->stops && !anchor->has_failed) {
		if (anchor->is_upgrading)
			anchor_upgrade(anchor);
		else if (anchor->next_program_fd >= 0 && !anchor->other.pid)
			become_next(anchor);
		else if (anchor->instance.is_unswept && anchor->is_up && !anchor->other.pid &&
			 clock_now_us() >= anchor->sweep_due_us)
			anchor_sweep(anchor);
		else if (anchor_wait(anchor, anchor->current.fd))
			take_news(anchor);
	}
	stop_supervisors(anchor);
	stop_nginx(anchor);
	if (death->si_code == CLD_EXITED)
		return anchor->has_failed ? 1 : death->si_status;
	log_line("the supervisor was killed by signal %d", death->si_status);
	return 1;
}

static void close_anchor(struct anchor *anchor)
{
	family_raise();
	if (anchor->nginx.pid)
		kill(-anchor->nginx.pid, SIGKILL);
	if (anchor->front.fcgi_fd >= 0)
		unlink(anchor->front.fcgi_socket);
	stop_listening(anchor);
	front_close(&anchor->front);
	family_close(anchor->signal_fd);
	if (anchor->instance.config)
		instance_close(&anchor->instance);
}

/* The first supervisor needs no exec, and so the configuration is read only once. */
static int supervise(struct anchor *anchor, int anchor_fd, anchor_start_fn *start, void *context, struct error *err)
{
	static struct supervisor supervisor;

	supervisor = (struct supervisor){
		.engine.instance = instance_part_of(&anchor->instance), .front = anchor->front, .anchor_fd = anchor_fd};
	close_fd(&anchor->signal_fd);
	close_fd(&anchor->control_fd);
	close_fd(&anchor->current.fd);
	family_raise();
	int status = supervisor_open(&supervisor, err);

	if (status == 0) {
		intake_mark(MARK_PREDECESSOR, anchor->instance.is_unswept);
		status = start(&supervisor, context, err);
	}
	if (status == 0 && note_send(anchor_fd, (struct note){.kind = NOTE_SERVING}, NULL) == 0)
		supervisor_run(&supervisor);
	supervisor_close(&supervisor);
	return status;
}

int anchor_main(struct config *config, char **argv, anchor_start_fn *start, void *context, struct error *err)
{
	static struct anchor anchor;
	int pair[2] = {-1, -1};

	if (config->instance.part != PART_NODE && *config->nats_url)
		config->instance.part = PART_GATEWAY;
	if (note_inherited() >= 0)
		return successor_main(config, note_inherited(), err);
	int status = prepare(&anchor, argv, err) < 0 ? -1 : open_anchor(&anchor, config, err);

	if (status == 0 && (message_pair(pair) < 0 || (anchor.current.pid = fork()) < 0))
		status = error_set(err, errno, "start the supervisor");
	anchor.current.fd = pair[0];
	if (status == 0 && !anchor.current.pid)
		return supervise(&anchor, pair[1], start, context, err);
	close_fd(&pair[1]);
	close_fd(&anchor.instance.uids_fd);
	if (status == 0)
		status = run(&anchor);
	close_anchor(&anchor);
	return status;
}

bool anchor_is_inherited(void)
{
	return note_peek(note_inherited()) == NOTE_ANCHOR;
}

int anchor_resume(char **argv)
{
	static struct anchor anchor;
	static struct config config;
	struct fds handed = FDS_NONE;
	struct error err = {.text = "the previous version's note cannot be read"};
	struct note note;

	log_set_role("serve");
	prctl(PR_SET_NAME, "proctor");
	const struct config *sealed =
		note_receive(note_inherited(), &note, &handed) ? config_import(handed.at[HANDED_CONFIG], &err) : NULL;

	if (!sealed || prepare(&anchor, argv, &err) < 0) {
		log_line("%s", err.text);
		return 1;
	}
	close(note_inherited());
	config = *sealed;
	snprintf(anchor.program, sizeof anchor.program, "%.*s", (int)sizeof anchor.program - 1, note.text);
	anchor.instance = (struct instance){&config, take_fd(&handed.at[HANDED_LOCK]), .uids_fd = -1};
	front_adopt(&anchor.front, &config, &handed);
	anchor.control_fd = take_fd(&handed.at[HANDED_CONTROL]);
	anchor.command_fd = take_fd(&handed.at[HANDED_COMMAND]);
	anchor.current =
		(struct generation){.pid = (pid_t)note.numbers[0], .fd = take_fd(&handed.at[HANDED_SUPERVISOR])};
	anchor.nginx.pid = (pid_t)note.numbers[1];
	anchor.is_up = true;
	fds_close(&handed);
	anchor_sweep(&anchor);
	log_line("the upgrade is complete");
	end_command(&anchor, NULL);
	int status = run(&anchor);

	close_anchor(&anchor);
	return status;
}
