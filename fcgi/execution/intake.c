#include "fcgi/execution/intake.h"

#include "core/base/clock.h"
#include "core/base/scope.h"

#include <fcntl.h>

_Atomic enum intake_order intake_order;
atomic_long intake_awaiting;

static int marks_fd = -1;

int intake_open(const struct config *config, bool is_role, struct error *err)
{
	char path[CONFIG_PATH_SIZE + 64];
	sigset_t orders;

	close_fd(&marks_fd);
	marks_fd = open(config_run_path(config, "intake", path), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (marks_fd < 0)
		return error_set(err, errno, "open %.200s", path);
	/* Until the signal is blocked an order kills the role, so no role starts work unseen. */
	intake_mark(MARK_OPEN, is_role);
	intake_mark(MARK_BUSY, is_role);
	sigemptyset(&orders);
	sigaddset(&orders, INTAKE_SIGNAL);
	return is_role ? sigprocmask(SIG_BLOCK, &orders, NULL) : 0;
}

bool intake_listen(int also, int64_t patience_us)
{
	struct timespec patience = {patience_us / SECOND_US, patience_us % SECOND_US * 1000};
	siginfo_t info;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, INTAKE_SIGNAL);
	sigaddset(&signals, also ?: INTAKE_SIGNAL);
	int received = sigtimedwait(&signals, &info, &patience);

	if (received == INTAKE_SIGNAL)
		intake_order = (enum intake_order)info.si_value.sival_int;
	return received == also;
}

void intake_mark(enum intake_mark mark, bool is_set)
{
	fcntl(marks_fd, F_OFD_SETLK,
	      &(struct flock){.l_type = is_set ? F_RDLCK : F_UNLCK, .l_start = mark, .l_len = 1});
}

bool intake_is_marked(enum intake_mark mark)
{
	struct flock probe = {.l_type = F_WRLCK, .l_start = mark, .l_len = 1};

	return fcntl(marks_fd, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}
