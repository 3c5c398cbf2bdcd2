/* An upgrade, as the anchor leads it. Until the new generation serves, the old one is whole and can go on. */
#include "core/base/io.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "fcgi/serve/anchor.h"
#include "fcgi/serve/family.h"
#include "fcgi/serve/successor.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* For a step that only a broken process does not finish. */
#define STEP_US (90 * SECOND_US)
/* Of the new generation, once the old one can no longer serve. */
#define MOST_STARTS 3
/* nginx waits 100 ms before it tells its old workers. */
#define RELOAD_US (300 * MS_US)

struct upgrade {
	struct anchor *anchor;
	int program_fd;
	int output_fd;    /* what the new program says before it has the log */
	struct fds given; /* by the new generation */
	enum need need;
	bool is_bound; /* past the point where it can be called off */
	int64_t held_us, sessions;
};

static bool is_called_off(const struct upgrade *upgrade, struct error *err)
{
	const struct anchor *anchor = upgrade->anchor;

	if (upgrade->is_bound || (!anchor->stops && !io_wait(anchor->command_fd, POLLIN, 0)))
		return false;
	error_set(err, 0, anchor->stops ? "the service is stopping" : "the command was interrupted");
	return true;
}

static void await_end(struct upgrade *upgrade, const struct generation *generation, int64_t deadline_us)
{
	while (generation->pid && clock_now_us() < deadline_us)
		anchor_wait(upgrade->anchor, -1);
}

static int explain_end(struct upgrade *upgrade, const struct generation *generation, struct error *err)
{
	auto_buffer struct buffer output = {0};
	const siginfo_t *death = &generation->death;

	await_end(upgrade, generation, clock_now_us() + LAST_WORDS_US);
	if (generation == &upgrade->anchor->current && !generation->pid)
		return error_set(err, 0, "the old version's supervisor %s %d", family_ending(death), death->si_status);
	io_read_start(upgrade->output_fd, min64(lseek(upgrade->output_fd, 0, SEEK_END), sizeof err->text), &output);
	const char *said = buffer_bytes(&output).data;

	/* A release that has no upgrades starts as a service of its own, and finds the state directory taken. */
	if (generation->pid || strstr(said, "another `proctor serve`"))
		return error_set(err, 0, "it cannot take over from this version, so the service needs a restart");
	return error_set(err, 0, "it %s %d%s%.*s", family_ending(death), death->si_status, *said ? ": " : "",
			 (int)strcspn(said, "\n"), said);
}

static int time_out(struct error *err)
{
	error_set(err, 0, "it did not answer in time");
	return error_coded(err, ETIMEDOUT);
}

/* Sends a note and waits for the answer, whose number it returns. ETIMEDOUT at the deadline. The answer's descriptors
 * take the place of any that were given earlier. */
static int64_t ask(struct upgrade *upgrade, const struct generation *generation, struct note note,
		   const struct fds *fds, int64_t deadline_us, struct error *err)
{
	struct note answer = {0};

	note.serial = clock_now_us();
	if (note_send(generation->fd, note, fds) < 0)
		return explain_end(upgrade, generation, err);
	while (answer.serial != note.serial) {
		bool is_readable = anchor_wait(upgrade->anchor, generation->fd);

		if (is_readable
			    ? !note_receive(generation->fd, &answer, note.kind == NOTE_SUCCEED ? &upgrade->given : NULL)
			    : !generation->pid && !io_wait(generation->fd, POLLIN, 0))
			return explain_end(upgrade, generation, err);
		if (!is_readable && is_called_off(upgrade, err))
			return -1;
		if (!is_readable && clock_now_us() >= deadline_us)
			return time_out(err);
	}
	return answer.kind == NOTE_DONE ? answer.numbers[0] : error_set(err, 0, "%.370s", answer.text);
}

static int64_t tell(struct upgrade *upgrade, const struct generation *generation, enum note_kind kind, int64_t number,
		    int fd, struct error *err)
{
	struct fds fds = FDS_NONE;

	fds.at[0] = fd;
	return ask(upgrade, generation, (struct note){.kind = kind, .numbers = {number}}, &fds,
		   clock_now_us() + STEP_US, err);
}

/* Whether the service's user can change what `path` leads to. Cuts the path down to the part that lets it. */
static bool is_exposed(const struct config *config, char *path)
{
	for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
		struct stat st;

		if (lstat(path, &st) < 0)
			continue;
		/* In a sticky directory only the owner replaces an entry, and that was looked at a step ago. */
		bool mode_counts = !S_ISLNK(st.st_mode) && !(S_ISDIR(st.st_mode) && (st.st_mode & S_ISVTX));

		if (st.st_uid == config->instance.uid ||
		    (mode_counts && (st.st_mode & (S_IWOTH | (st.st_gid == config->instance.gid ? S_IWGRP : 0)))))
			return true;
	}
	return false;
}

/* Root is about to run it, so nobody whom the service exposes may have written it, or put another in its place. */
static int open_program(struct upgrade *upgrade, struct error *err)
{
	const struct config *config = upgrade->anchor->instance.config;
	char given[CONFIG_PATH_SIZE], real[PATH_MAX];

	memcpy(given, upgrade->anchor->program, sizeof given);
	family_raise();
	upgrade->program_fd = realpath(given, real) ? open(real, O_PATH | O_CLOEXEC) : -1;
	int code = errno;
	const char *exposed = upgrade->program_fd < 0     ? NULL
			      : is_exposed(config, given) ? given
			      : is_exposed(config, real)  ? real
							  : NULL;

	anchor_lower(upgrade->anchor);
	if (upgrade->program_fd < 0)
		return error_set(err, code, "it cannot be opened");
	return exposed ? error_set(err, 0, "the service's user may write to %.200s, so root will not run it", exposed)
		       : 0;
}

static _Noreturn void become_successor(const struct upgrade *upgrade, int fd)
{
	family_raise();
	setsid();
	dup2(upgrade->output_fd, STDOUT_FILENO);
	dup2(upgrade->output_fd, STDERR_FILENO);
	note_execute(upgrade->program_fd, upgrade->anchor->argv, fd);
	/* That is the kernel's answer for a script, which it could not open again. */
	dprintf(STDERR_FILENO, "it cannot be executed: %s\n", strerror(errno == ENOENT ? ENOEXEC : errno));
	_exit(126);
}

/* The new program checks all that it can, and disturbs nothing. */
static int start_successor(struct upgrade *upgrade, struct error *err)
{
	struct anchor *anchor = upgrade->anchor;
	struct note note = {.kind = NOTE_SUCCEED};
	struct fds handed = FDS_NONE;
	int pair[2];

	close_fd(&upgrade->output_fd);
	fds_close(&upgrade->given);
	if ((upgrade->output_fd = io_memfd("output")) < 0 || message_pair(pair) < 0)
		return error_set(err, errno, "create a socket");
	pid_t child = fork();

	if (child == 0)
		become_successor(upgrade, pair[1]);
	close_fd(&pair[1]);
	anchor->other = (struct generation){.pid = (pid_t)max64(0, child), .fd = pair[0]};
	if (child < 0)
		return error_set(err, errno, "start a process");
	successor_fixed_settings(anchor->instance.config, note.text, sizeof note.text);
	front_lend(&anchor->front, &handed);
	handed.at[HANDED_LOCK] = anchor->instance.lock_fd;
	handed.at[HANDED_LOG] = STDERR_FILENO;
	int64_t need = ask(upgrade, &anchor->other, note, &handed,
			   clock_now_us() + (upgrade->is_bound ? STEP_US : anchor->patience_us), err);

	upgrade->need = (enum need)max64(need, upgrade->is_bound ? upgrade->need : NEED_NOTHING);
	return need < 0 ? -1 : 0;
}

static int too_slow(const struct upgrade *upgrade, const char *what, struct error *err)
{
	return err->code != ETIMEDOUT
		       ? -1
		       : error_set(err, 0,
				   "%s after %lld s, for which new work had to wait. Try again at a quieter "
				   "time, or with a longer --wait",
				   what, (long long)(upgrade->anchor->patience_us / SECOND_US));
}

/* Returns the number of the fleet's nodes. */
static int64_t hold_and_migrate(struct upgrade *upgrade, struct error *err)
{
	struct anchor *anchor = upgrade->anchor;
	struct note hold = {.kind = NOTE_HOLD, .numbers = {upgrade->need != NEED_NOTHING}};

	upgrade->held_us = clock_now_us();
	int64_t deadline_us = upgrade->held_us + anchor->patience_us;

	log_line("the new version has passed its checks; new work waits%s",
		 hold.numbers[0] ? " until the work in progress has finished" : "");
	int64_t nodes = ask(upgrade, &anchor->current, hold, NULL, deadline_us, err);

	if (nodes < 0)
		return too_slow(upgrade, "work was still running", err);
	if (is_called_off(upgrade, err))
		return -1;
	if (hold.numbers[0] &&
	    ask(upgrade, &anchor->other, (struct note){.kind = NOTE_MIGRATE}, NULL, deadline_us, err) < 0)
		return err->code == ETIMEDOUT ? too_slow(upgrade, "the migration had not ended", err)
					      : error_wrap(err, "the migration failed");
	return nodes;
}

/* A reload closes clients' idle connections, and one that is being used just then would fail. While new work is held,
 * every busy client is waiting for a reply. */
static void reload_nginx(const struct upgrade *upgrade)
{
	const struct anchor *anchor = upgrade->anchor;
	int fd = upgrade->given.at[HANDED_NGINX_CONF];
	struct error err;
	int changed = fd < 0 ? 0 : nginx_replace_configuration(anchor->instance.config, fd, &err);

	if (changed < 0)
		log_line("nginx keeps its old configuration: %s", err.text);
	if (changed <= 0 || !anchor->nginx.pid)
		return;
	clock_sleep_us(RELOAD_US);
	kill(anchor->nginx.pid, SIGHUP);
	clock_sleep_us(RELOAD_US);
}

static int switch_over(struct upgrade *upgrade, int64_t nodes, struct error *err)
{
	struct anchor *anchor = upgrade->anchor;
	auto_fds struct fds sessions = FDS_NONE;

	upgrade->is_bound = true;
	if (message_pair(sessions.at) < 0)
		return error_set(err, errno, "create a socket");
	family_raise();
	front_widen(sessions.at[1]);
	anchor_lower(anchor);
	upgrade->sessions = max64(0, tell(upgrade, &anchor->current, NOTE_HAND_OVER, 0, sessions.at[1], err));
	close_fd(&sessions.at[1]);
	reload_nginx(upgrade);
	if (upgrade->need == NEED_GONE) {
		tell(upgrade, &anchor->current, NOTE_RETIRE, 0, -1, err);
		await_end(upgrade, &anchor->current, INT64_MAX);
	}
	if (tell(upgrade, &anchor->other, NOTE_SERVE, nodes, sessions.at[0], err) < 0)
		return -1;
	struct generation old = anchor->current;

	anchor->current = anchor->other;
	anchor->other = old;
	note_send(old.fd, (struct note){.kind = NOTE_RETIRE}, NULL);
	return 0;
}

/* Returns whether the old generation serves. */
static bool call_off(struct upgrade *upgrade)
{
	struct anchor *anchor = upgrade->anchor;
	struct error err;

	upgrade->is_bound = true;
	anchor_signal(anchor, -anchor->other.pid, SIGKILL);
	anchor_signal(anchor, anchor->other.pid, SIGKILL);
	await_end(upgrade, &anchor->other, INT64_MAX);
	close_fd(&anchor->other.fd);
	bool serves = tell(upgrade, &anchor->current, NOTE_RESUME, 0, -1, &err) >= 0;

	if (serves)
		anchor_sweep(anchor);
	return serves;
}

static int carry_out(struct upgrade *upgrade, struct error *err)
{
	int64_t nodes = -1;

	if (open_program(upgrade, err) < 0)
		return error_wrap(err, "%s", upgrade->anchor->program);
	if (start_successor(upgrade, err) < 0)
		error_wrap(err, "%s", upgrade->anchor->program);
	else if ((nodes = hold_and_migrate(upgrade, err)) >= 0 && switch_over(upgrade, nodes, err) == 0)
		return 0;
	/* The old version cannot read a database that has been migrated, so the only way is forwards. */
	for (int starts = 1; !call_off(upgrade); starts++) {
		log_line("a step failed, and the old version cannot go on: %s", err->text);
		if (starts == MOST_STARTS || !upgrade->held_us) {
			upgrade->anchor->has_failed = true;
			return error_wrap(err, "the service stops, since neither version can serve");
		}
		if (start_successor(upgrade, err) == 0 && switch_over(upgrade, max64(0, nodes), err) == 0)
			return 0;
	}
	return -1;
}

void anchor_upgrade(struct anchor *anchor)
{
	struct upgrade upgrade = {anchor, .program_fd = -1, .output_fd = -1, .given = FDS_NONE};
	struct note outcome = {.kind = NOTE_SERVING};
	struct error err;

	log_line("upgrading to %s", anchor->program);
	if (carry_out(&upgrade, &err) == 0) {
		outcome.numbers[OUTCOME_WAIT_MS] = (clock_now_us() - upgrade.held_us) / MS_US;
		outcome.numbers[OUTCOME_SESSIONS] = upgrade.sessions;
		memcpy(outcome.text, anchor->program, sizeof anchor->program);
		log_line("the new version serves; new work waited for %lld ms",
			 (long long)outcome.numbers[OUTCOME_WAIT_MS]);
		note_send(anchor->command_fd, outcome, NULL);
		anchor->next_program_fd = take_fd(&upgrade.program_fd);
		anchor->next_config_fd = take_fd(&upgrade.given.at[HANDED_CONFIG]);
	} else {
		log_line("the upgrade is called off: %s", err.text);
		note_answer(anchor->command_fd, &outcome, anchor->has_failed, &err);
		close_fd(&anchor->command_fd);
	}
	close_fd(&upgrade.program_fd);
	close_fd(&upgrade.output_fd);
	fds_close(&upgrade.given);
	anchor->is_upgrading = false;
}
