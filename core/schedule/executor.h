/* Where the scheduler hands a step over to be run. */
#pragma once

#include "core/base/message.h"
#include "core/sandbox/protocol.h"

struct executor {
	int fd; /* readable only when the executor has gone */
	struct spawner_status status;
	/* Borrows the descriptors. Returns the step's control socket, on which step_reports arrive; or -1. */
	int (*start)(const struct executor *executor, const struct step_spec *spec, const struct fds *input,
		     struct error *err);
};

/* The spawner on this machine. Waits until it has said whether it is ready. */
int executor_open_local(struct executor *executor, int channel_fd, struct error *err);
