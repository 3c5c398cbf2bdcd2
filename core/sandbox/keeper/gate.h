/* Makes a program's two output pipes take turns, since two open pipes do not say which was written to first.
 *
 * One of them is always shut: it has room for one buffer, and holds a filler. A write to it waits, and the kernel
 * signals that to us. We then empty the open pipe, shut it, and open the other. So the order of our reads is the order
 * of the writes, and only a change of stream costs anything. A program that asks poll() before it writes sends no
 * signal, so the pipes also change places whenever the open one falls silent. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gate {
	int shut;       /* 1 or 2; 0 without a gate, and then nothing else is valid */
	int writers[3]; /* the program's ends, by stream */
	int filler_fd, knock_fd, pipe_bytes;
	int64_t changed_us, due_us, silence_us;
};

/* Shuts standard error. `readers` and `writers` are by stream, and are borrowed. */
int gate_open(struct gate *gate, const int *readers, const int *writers);

/* The open pipe has just been read. */
void gate_note_output(struct gate *gate);

/* Call just after emptying the open pipe. Returns false, and changes nothing, if it has been written to since. */
bool gate_change(struct gate *gate, const int *readers);

/* Leaves both pipes open. Does nothing without a gate. */
void gate_close(struct gate *gate, const int *readers);
