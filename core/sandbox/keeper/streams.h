/* The program's three pipes, from the keeper's side. The keeper moves the bytes, and never looks at them. */
#pragma once

#include "core/sandbox/box/box.h"
#include "core/sandbox/keeper/gate.h"

#include <poll.h>

#define STREAM_COUNT 3
#define STREAM_WATCHED (STREAM_COUNT + 2) /* and the tap, and the gate's knocks */

struct streams {
	int pipes[STREAM_COUNT]; /* -1 once finished */
	int files[STREAM_COUNT]; /* the input's source, and each output's memory file once it has bytes */
	off_t moved[STREAM_COUNT], tapped[STREAM_COUNT];
	int tap_fd;
	int64_t input_bytes, limits[STREAM_COUNT]; /* of each output */
	int64_t stalled_us; /* for which the disk has held up the output, since this was last cleared */
	bool overflowed, spilled;
	/* For ordered output. */
	struct gate gate;
	int turns_fd;                 /* see RESULT_FD_TURNS; -1 if the order is not kept */
	uint32_t turns, tapped_turns; /* that have ended */
	bool was_knocked;             /* the program has waited for the gate, since this was last cleared */
};

/* Returns a read-only regular file with the first `size` bytes of `input_fd`. It costs the sandbox no memory. */
int streams_input_file(const struct host *host, int input_fd, int64_t size, struct error *err);

/* Takes over a file on disk for standard output. With -1 it stays in memory, and has the limit that goes with that. */
void streams_spill(struct streams *streams, int spill_fd);

/* Puts the program's ends in the first three positions of *theirs, except where one is already. Borrows input_fd. */
int streams_open(struct streams *streams, int input_fd, const struct box *box, struct fds *theirs, struct error *err);

/* After streams_open(), and before the program starts: keeps the order of its writes to the two outputs. */
int streams_keep_order(struct streams *streams, const struct fds *theirs, struct error *err);

/* When streams_pump() has to be called even without an event. */
int64_t streams_due_us(const struct streams *streams);

/* Starts a step's output from nothing. Takes over `tap_fd`, which may be -1. */
void streams_set_tap(struct streams *streams, int tap_fd);
void streams_watch(const struct streams *streams, struct pollfd watched[STREAM_WATCHED]);

/* Moves what can be moved without blocking, for each entry that has events. */
int streams_pump(struct streams *streams, const struct pollfd watched[STREAM_WATCHED], struct error *err);

/* Once no writer runs: takes the rest, and hands the sealed outputs over as a result's descriptors. */
int streams_finish(struct streams *streams, struct fds *result, struct error *err);
