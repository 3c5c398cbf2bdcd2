#include "core/sandbox/keeper/gate.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/scope.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>

/* Unlike SIGIO, it is ignored once it is no longer blocked. */
#define KNOCK SIGURG
#define SHORTEST_SILENCE_US MS_US
#define LONGEST_TURN_US (32 * MS_US)

static sigset_t mask_knocks(int how)
{
	sigset_t knocks;

	sigemptyset(&knocks);
	sigaddset(&knocks, KNOCK);
	sigprocmask(how, &knocks, NULL);
	return knocks;
}

/* A spliced byte takes a whole buffer, and no write can be merged into it. */
static bool shut_pipe(const struct gate *gate, int reader, int writer)
{
	if (fcntl(reader, F_SETPIPE_SZ, 1) < 0)
		return false;
	if (splice(gate->filler_fd, &(off_t){0}, writer, NULL, 1, SPLICE_F_NONBLOCK) != 1) {
		fcntl(reader, F_SETPIPE_SZ, gate->pipe_bytes);
		return false;
	}
	fcntl(reader, F_SETFL, O_NONBLOCK | O_ASYNC);
	return true;
}

static void open_pipe(const struct gate *gate, int reader)
{
	struct signalfd_siginfo knock;
	char filler;

	fcntl(reader, F_SETFL, O_NONBLOCK);
	/* Before the writer goes on, since its next write may knock at the other pipe. */
	(void)!read(gate->knock_fd, &knock, sizeof knock);
	(void)!read(reader, &filler, 1);
	fcntl(reader, F_SETPIPE_SZ, gate->pipe_bytes);
}

static void release(struct gate *gate)
{
	close_fd(&gate->writers[1]);
	close_fd(&gate->writers[2]);
	close_fd(&gate->filler_fd);
	close_fd(&gate->knock_fd);
	mask_knocks(SIG_UNBLOCK);
	gate->shut = 0;
}

int gate_open(struct gate *gate, const int *readers, const int *writers)
{
	sigset_t knocks = mask_knocks(SIG_BLOCK);

	*gate = (struct gate){.shut = 2,
			      .writers = {-1, -1, -1},
			      .filler_fd = io_memfd("filler"),
			      .knock_fd = signalfd(-1, &knocks, SFD_NONBLOCK | SFD_CLOEXEC),
			      .pipe_bytes = fcntl(readers[1], F_GETPIPE_SZ),
			      .changed_us = clock_now_us()};
	bool ready = gate->filler_fd >= 0 && gate->knock_fd >= 0 && io_write_all(gate->filler_fd, "\n", 1) == 0;

	for (int i = 1; ready && i <= 2; i++) {
		gate->writers[i] = fcntl(writers[i], F_DUPFD_CLOEXEC, 0);
		ready = gate->writers[i] >= 0 && fcntl(readers[i], F_SETOWN, getpid()) == 0 &&
			fcntl(readers[i], F_SETSIG, KNOCK) == 0;
	}
	if (!ready || !shut_pipe(gate, readers[2], gate->writers[2])) {
		release(gate);
		return -1;
	}
	gate_note_output(gate);
	return 0;
}

void gate_note_output(struct gate *gate)
{
	gate->silence_us = SHORTEST_SILENCE_US;
	gate->due_us = min64(clock_now_us() + gate->silence_us, gate->changed_us + LONGEST_TURN_US);
}

bool gate_change(struct gate *gate, const int *readers)
{
	int open = 3 - gate->shut;

	if (!shut_pipe(gate, readers[open], gate->writers[open]))
		return false;
	open_pipe(gate, readers[gate->shut]);
	gate->shut = open;
	gate->changed_us = clock_now_us();
	gate->silence_us = min64(2 * gate->silence_us, LONGEST_TURN_US);
	gate->due_us = gate->changed_us + gate->silence_us;
	return true;
}

void gate_close(struct gate *gate, const int *readers)
{
	if (!gate->shut)
		return;
	open_pipe(gate, readers[gate->shut]);
	release(gate);
}
