#include "fcgi/serve/supervisor.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/scope.h"
#include "core/config/roster.h"
#include "core/fleet/node/node.h"
#include "core/job/session.h"
#include "datasets/storage/archive.h"
#include "fcgi/serve/family.h"
#include "store/store.h"

#include <poll.h>
#include <sys/prctl.h>

/* While new work waits for this process to notice something. */
#define EAGER_MS 2
/* A request that has begun may be about to call a session, and takes less than this to get that far. */
#define JOINING_US (2 * SECOND_US)
#define SESSIONS_LEAVE_US (60 * SECOND_US)
/* New work waits for a gateway's, and a node of an earlier version does not give its sessions up. */
#define GATEWAY_SESSIONS_LEAVE_US (5 * SECOND_US)

int supervisor_open(struct supervisor *supervisor, struct error *err)
{
	struct config *config = supervisor->engine.instance.config;

	prctl(PR_SET_NAME, "proctor-supervisor");
	/* Its own session, so that Ctrl-C reaches it only through the anchor. */
	setsid();
	if ((supervisor->signal_fd = family_open(err)) < 0 || engine_add_crews(&supervisor->engine, config, err) < 0 ||
	    family_lower(config, err) < 0 || intake_open(config, false, err) < 0)
		return -1;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (config->instance.part == PART_NODE)
		return 0;
	while ((int64_t)supervisor->child_count < config->workers)
		supervisor->children[supervisor->child_count++].role = ROLE_WORKER;
	supervisor->children[supervisor->child_count++].role = ROLE_HOUSEKEEPER;
	return 0;
}

void supervisor_start_roles(struct supervisor *supervisor)
{
	struct engine *engine = &supervisor->engine;
	const struct front *front = &supervisor->front;
	int fds[] = {engine->crews[0].config_fd, front->fcgi_fd, front->passed[0], front->passed[1]};
	struct error err;

	for (struct crew *crew = engine->crews; crew < engine->crews + engine->crew_count; crew++)
		if (crew_has_ended(crew) && family_is_due(&crew->started_us) && crew_start(crew, &err) < 0)
			log_line("%s", err.text);
	for (struct child *child = supervisor->children;
	     supervisor->order == INTAKE_OPEN && child < supervisor->children + supervisor->child_count; child++)
		if (!child->pid && family_is_due(&child->started_us))
			child->pid = role_start(child->role, fds, child->role == ROLE_WORKER ? COUNT(fds) : 1);
}

static void forget(pid_t *pid, enum role role, const siginfo_t *death, bool expected)
{
	if (*pid != death->si_pid)
		return;
	*pid = 0;
	if (!expected)
		family_log_restart(role, death);
}

static void bury(void *context, const siginfo_t *death)
{
	struct supervisor *supervisor = context;

	for (size_t i = 0; i < supervisor->engine.crew_count; i++)
		for (enum role role = ROLE_SPAWNER; role <= ROLE_NODE; role++)
			forget(&supervisor->engine.crews[i].pids[role], role, death, supervisor->stops);
	for (size_t i = 0; i < supervisor->child_count; i++)
		forget(&supervisor->children[i].pid, supervisor->children[i].role, death, supervisor->stops);
}

static void give_order(struct supervisor *supervisor, enum intake_order order)
{
	supervisor->order = order;
	supervisor->hold.serial = 0;
	for (size_t i = 0; i < supervisor->child_count; i++)
		if (supervisor->children[i].pid)
			sigqueue(supervisor->children[i].pid, INTAKE_SIGNAL, (union sigval){.sival_int = (int)order});
}

static int count_migrations(const struct config *config, void *unused, struct error *err)
{
	(void)unused;
	return store_missing_migrations(config->instance.state_dir, err);
}

int supervisor_missing_migrations(const struct config *config, struct error *err)
{
	return family_delegate(config, count_migrations, NULL, 0, err);
}

static int migrate(const struct config *config, void *unused, struct error *err)
{
	auto_store struct store *store = store_open(config->instance.state_dir, err);

	(void)unused;
	return store ? archive_unpack(config, store, err) : -1;
}

int supervisor_migrate(const struct config *config, struct error *err)
{
	return family_delegate(config, migrate, NULL, 0, err);
}

static int resume(struct supervisor *supervisor, struct error *err)
{
	const struct config *config = supervisor->engine.instance.config;

	if (supervisor->order == INTAKE_QUIET && supervisor->child_count &&
	    supervisor_missing_migrations(config, err) < 0 && err->code == EPROTO)
		return -1;
	give_order(supervisor, INTAKE_OPEN);
	return 0;
}

static void take_note(struct supervisor *supervisor)
{
	const struct config *config = supervisor->engine.instance.config;
	auto_fds struct fds fds = FDS_NONE;
	struct note note;
	struct error err;
	int status = 0;

	/* The service is over when its main process is. */
	if (!note_receive(supervisor->anchor_fd, &note, &fds))
		_exit(1);
	switch (note.kind) {
	case NOTE_HOLD:
		give_order(supervisor, note.numbers[0] ? INTAKE_QUIET : INTAKE_HELD);
		supervisor->hold = note;
		return;
	case NOTE_RESUME:
		status = resume(supervisor, &err);
		break;
	case NOTE_HAND_OVER:
		status = session_hand_over(config, fds.at[0], &err);
		break;
	case NOTE_RETIRE:
		give_order(supervisor, INTAKE_LEAVING);
		supervisor->sessions_leave_us = clock_now_us() + JOINING_US;
		break;
	case NOTE_HURRY:
		supervisor->stops++;
		break;
	case NOTE_ALONE:
		intake_mark(MARK_PREDECESSOR, false);
		break;
	default:
		status = error_set(&err, 0, "the running version does not know what was asked of it");
	}
	note_answer(supervisor->anchor_fd, &note, status, status < 0 ? &err : NULL);
}

static void answer_once_held(struct supervisor *supervisor)
{
	struct roster roster;

	if (!supervisor->hold.serial || intake_is_marked(MARK_OPEN) ||
	    (supervisor->order == INTAKE_QUIET && intake_is_marked(MARK_BUSY)))
		return;
	roster_read(supervisor->engine.instance.config, &roster);
	note_answer(supervisor->anchor_fd, &supervisor->hold, roster.nodes, NULL);
	supervisor->hold.serial = 0;
}

static void release_sessions(struct supervisor *supervisor)
{
	if (!supervisor->sessions_leave_us ||
	    (clock_now_us() < supervisor->sessions_leave_us && intake_is_marked(MARK_SERVES)))
		return;
	supervisor->sessions_leave_us = 0;
	session_hand_over(supervisor->engine.instance.config, -1, &(struct error){0});
}

static void wait_for_news(struct supervisor *supervisor)
{
	struct pollfd watched[] = {{supervisor->signal_fd, POLLIN, 0}, {supervisor->anchor_fd, POLLIN, 0}};

	poll(watched, COUNT(watched),
	     supervisor->hold.serial               ? EAGER_MS
	     : supervisor->order == INTAKE_LEAVING ? 10 * EAGER_MS
						   : FAMILY_PAUSE_MS);
	/* Only the first counts: `pkill -f "proctor serve"` reaches this process directly, and again through the
	 * anchor. */
	if (family_tend(supervisor->signal_fd, bury, supervisor) && !supervisor->stops)
		supervisor->stops++;
	if (watched[1].revents)
		take_note(supervisor);
	answer_once_held(supervisor);
	release_sessions(supervisor);
}

/* Sends `signal_number`, or nothing for 0. Returns how many are running. */
static size_t signal_role(const struct supervisor *supervisor, enum role role, int signal_number)
{
	pid_t node = role == ROLE_NODE ? supervisor->engine.crews[0].pids[ROLE_NODE] : 0;
	size_t count = node && kill(node, signal_number) == 0;

	for (const struct child *child = supervisor->children; child < supervisor->children + supervisor->child_count;
	     child++)
		count += child->role == role && child->pid && kill(child->pid, signal_number) == 0;
	return count;
}

/* A further request to stop ends the wait. */
static void await_role(struct supervisor *supervisor, enum role role, int64_t patience_us)
{
	int64_t deadline_us = clock_now_us() + patience_us;

	for (int stops = supervisor->stops;
	     signal_role(supervisor, role, 0) && clock_now_us() < deadline_us && supervisor->stops == stops;)
		wait_for_news(supervisor);
}

/* Its work may take as long as it would have without the upgrade. */
static bool has_retired(const struct supervisor *supervisor)
{
	return supervisor->order == INTAKE_LEAVING && !signal_role(supervisor, ROLE_WORKER, 0) &&
	       !intake_is_marked(MARK_OPEN) && !intake_is_marked(MARK_BUSY);
}

static void await_sessions(struct supervisor *supervisor)
{
	const struct config *config = supervisor->engine.instance.config;
	int64_t deadline_us = clock_now_us() +
			      (config->instance.part == PART_GATEWAY ? GATEWAY_SESSIONS_LEAVE_US : SESSIONS_LEAVE_US);

	while (!supervisor->stops && clock_now_us() < deadline_us &&
	       session_hand_over(config, -1, &(struct error){0}) > 0)
		wait_for_news(supervisor);
}

void supervisor_run(struct supervisor *supervisor)
{
	int64_t drain_us = supervisor->engine.instance.config->drain_seconds * SECOND_US;

	close_fd(&supervisor->front.nginx.listen_fd);
	for (; !supervisor->stops && !has_retired(supervisor); wait_for_news(supervisor))
		supervisor_start_roles(supervisor);
	await_sessions(supervisor);
	bool is_replaced = !supervisor->stops;

	log_line(is_replaced ? "the previous version has finished its work" : "stopping");
	supervisor->stops++;
	signal_role(supervisor, ROLE_WORKER, SIGTERM);
	await_role(supervisor, ROLE_WORKER, drain_us);
	/* A node keeps its own time, and then hands back what has not finished. */
	signal_role(supervisor, ROLE_NODE, is_replaced ? NODE_REPLACED_SIGNAL : SIGTERM);
	await_role(supervisor, ROLE_NODE, drain_us + LAST_WORDS_US);
	/* What is still running now fails, and its workers record it and say so. */
	family_raise();
	signal_role(supervisor, ROLE_HOUSEKEEPER, SIGKILL);
	engine_stop(&supervisor->engine);
	await_role(supervisor, ROLE_WORKER, LAST_WORDS_US);
}

void supervisor_close(struct supervisor *supervisor)
{
	family_raise();
	supervisor->stops++;
	signal_role(supervisor, ROLE_WORKER, SIGKILL);
	signal_role(supervisor, ROLE_HOUSEKEEPER, SIGKILL);
	front_close(&supervisor->front);
	engine_stop(&supervisor->engine);
	family_close(supervisor->signal_fd);
	engine_close(&supervisor->engine);
}
