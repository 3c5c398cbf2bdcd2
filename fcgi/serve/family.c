#include "fcgi/serve/family.h"

#include "core/base/io.h"
#include "core/base/log.h"
#include "core/base/scope.h"

#include <grp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

int family_open(struct error *err)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);

	return fd < 0 ? error_set(err, errno, "watch for signals") : fd;
}

int family_tend(int signal_fd, void (*bury)(void *context, const siginfo_t *death), void *context)
{
	int stops = 0;

	for (struct signalfd_siginfo received; read(signal_fd, &received, sizeof received) > 0;)
		stops += received.ssi_signo != SIGCHLD;
	for (siginfo_t death = {0}; waitid(P_ALL, 0, &death, WEXITED | WNOHANG | WNOWAIT) == 0 && death.si_pid;
	     death.si_pid = 0) {
		if (bury)
			bury(context, &death);
		waitpid(death.si_pid, NULL, 0);
	}
	return stops;
}

void family_close(int signal_fd)
{
	int64_t deadline_us = clock_now_us() + LAST_WORDS_US;

	while (clock_now_us() < deadline_us && waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0) {
		io_wait(signal_fd, POLLIN, FAMILY_PAUSE_MS / 10);
		family_tend(signal_fd, NULL, NULL);
	}
	close_fd(&signal_fd);
}

bool family_is_due(int64_t *started_us)
{
	if (*started_us && clock_now_us() - *started_us < FAMILY_PAUSE_MS * MS_US)
		return false;
	*started_us = clock_now_us();
	return true;
}

const char *family_ending(const siginfo_t *death)
{
	return death->si_code == CLD_EXITED ? "exited with" : "was killed by signal";
}

void family_log_restart(enum role role, const siginfo_t *death)
{
	if (death->si_code != CLD_EXITED || death->si_status)
		log_line("the %s %s %d; restarting it", role_name(role), family_ending(death), death->si_status);
}

int family_lower(const struct config *config, struct error *err)
{
	uid_t uid = config->instance.uid;
	gid_t gid = config->instance.gid;

	if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, 0) < 0))
		return error_set(err, errno, "become uid %u", uid);
	return 0;
}

void family_raise(void)
{
	/* Fails only where there was none to begin with, and then nothing needs it. */
	if (seteuid(0) == 0 && (setresuid(0, 0, 0) < 0 || setresgid(0, 0, 0) < 0))
		errno = 0;
}

int family_delegate(const struct config *config, family_work_fn *work, void *data, size_t size, struct error *err)
{
	struct {
		int status;
		struct error err;
		char data[];
	} *shared = mmap(NULL, sizeof *shared + size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t parent = getpid(), child = shared == MAP_FAILED ? -1 : fork();
	int ending = 0, status;

	if (child == 0) {
		io_close_others(NULL, 0);
		family_raise();
		shared->status = role_drop_privileges(config, parent, SIGKILL) < 0
					 ? error_set(&shared->err, errno, "give up root")
					 : work(config, data, &shared->err);
		memcpy(shared->data, data ?: "", size);
		_exit(0);
	}
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) < 0) {
		status = error_set(err, errno, "start a process");
	} else if (ending) {
		status = error_set(err, 0, "the process that had the database open died");
	} else if ((status = shared->status) < 0) {
		*err = shared->err;
		err->text[sizeof err->text - 1] = '\0';
	} else if (data) {
		memcpy(data, shared->data, size);
	}
	if (shared != MAP_FAILED)
		munmap(shared, sizeof *shared + size);
	return status;
}
