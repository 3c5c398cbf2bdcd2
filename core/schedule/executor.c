#include "core/schedule/executor.h"

#include "core/base/scope.h"
#include "core/schedule/fair.h"

#include <sys/socket.h>

_Static_assert(ROSTER_POOLS == FAIR_POOLS && POOL_NOWHERE == 0, "the scheduler counts by the roster's pools");

int executor_start(const struct executor *executor, const struct relay_step *step, const struct fds *input,
		   struct error *err)
{
	struct fds fds = *input;
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) < 0)
		return error_set(err, errno, "create a control socket");
	auto_close int ours = pair[0], theirs = pair[1];

	fds.at[STEP_FD_CONTROL] = theirs;
	if (executor->is_relay ? message_send(executor->fd, step, sizeof *step, &fds) < 0
			       : message_send(executor->fd, &step->spec, sizeof step->spec, &fds) < 0)
		return error_set(err, errno, "reach the %s", executor->is_relay ? "relay" : "spawner");
	return take_fd(&ours);
}

bool executor_update(struct executor *executor)
{
	struct roster *roster = &executor->roster;

	if (!executor->is_relay)
		return message_receive(executor->fd, &executor->status, sizeof executor->status, NULL, NULL) == 1;
	if (message_receive(executor->fd, roster, sizeof *roster, NULL, NULL) != 1)
		return false;
	executor->status = (struct spawner_status){roster->ready, roster->problem};
	executor->status.problem.code = EAGAIN;
	return true;
}

int executor_open(struct executor *executor, int channel_fd, bool is_relay, struct error *err)
{
	executor->fd = channel_fd;
	executor->is_relay = is_relay;
	return executor_update(executor)
		       ? 0
		       : error_set(err, 0, "the %s exited while starting", is_relay ? "relay" : "spawner");
}
