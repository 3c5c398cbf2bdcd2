#include "core/schedule/executor.h"

#include "core/base/scope.h"

#include <sys/socket.h>

static int start_local(const struct executor *executor, const struct step_spec *spec, const struct fds *input,
		       struct error *err)
{
	struct fds fds = *input;
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) < 0)
		return error_set(err, errno, "create a control socket");
	auto_close int ours = pair[0], theirs = pair[1];

	fds.at[STEP_FD_CONTROL] = theirs;
	if (message_send(executor->fd, spec, sizeof *spec, &fds) < 0)
		return error_set(err, errno, "reach the spawner");
	return take_fd(&ours);
}

int executor_open_local(struct executor *executor, int channel_fd, struct error *err)
{
	*executor = (struct executor){.fd = channel_fd, .start = start_local};
	if (message_receive(channel_fd, &executor->status, sizeof executor->status, NULL, NULL) != 1)
		return error_set(err, 0, "the spawner exited while starting");
	return 0;
}
