/* The program's three pipes, from the keeper's side. The kernel moves the bytes; the keeper never looks at them. */
#pragma once

#include "core/base/error.h"
#include "core/base/message.h"

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#define STREAM_COUNT 3

struct streams {
	int pipes[STREAM_COUNT]; /* -1 once finished */
	int files[STREAM_COUNT]; /* the input's source, and each output's memory file once it has bytes */
	off_t moved[STREAM_COUNT];
	int64_t input_bytes, output_limit;
	bool overflowed;
};

/* Puts the program's ends in the first three positions of *job. Borrows input_fd. */
int streams_open(struct streams *streams, int input_fd, uid_t owner, struct fds *job, struct error *err);
void streams_watch(const struct streams *streams, struct pollfd watched[STREAM_COUNT]);

/* Moves what can be moved without blocking, for each entry that has events. */
int streams_pump(struct streams *streams, const struct pollfd watched[STREAM_COUNT], struct error *err);

/* Once no writer is left: takes the rest, and hands the sealed outputs over as a result's descriptors. */
int streams_finish(struct streams *streams, struct fds *result, struct error *err);
