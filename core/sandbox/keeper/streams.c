#include "core/sandbox/keeper/streams.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/scope.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* A write that takes longer has waited for the disk. */
#define STALL_US (10 * MS_US)
/* After so many changes of stream the order is let go, since its record costs memory that no job is charged for. */
#define MOST_TURNS 1000000

static int feed(struct streams *streams)
{
	size_t left = (size_t)(streams->input_bytes - streams->moved[0]);
	ssize_t moved =
		left ? splice(streams->files[0], &streams->moved[0], streams->pipes[0], NULL, left, SPLICE_F_NONBLOCK)
		     : 0;

	/* EPIPE: a program need not read its input. */
	if (moved < 0 && errno != EPIPE)
		return errno == EAGAIN ? 0 : -1;
	if (moved <= 0 || (size_t)moved == left)
		close_fd(&streams->pipes[0]);
	return 0;
}

/* The stream whose turn this is, counting from 0. */
static int stream_of(uint32_t turn)
{
	return 1 + (int)(turn % 2);
}

static int end_turn(struct streams *streams)
{
	uint32_t end = (uint32_t)streams->moved[stream_of(streams->turns++)];

	return io_write_all(streams->turns_fd, &end, sizeof end);
}

/* Bytes have come from this stream. */
static int note_turn(struct streams *streams, int index)
{
	if (streams->turns_fd < 0 || streams->turns == MOST_TURNS)
		return 0;
	gate_note_output(&streams->gate);
	return index == stream_of(streams->turns) ? 0 : end_turn(streams);
}

static int drain(struct streams *streams, int index)
{
	if (streams->files[index] < 0 && (streams->files[index] = io_memfd("output")) < 0)
		return -1;
	int64_t began_us = clock_now_us();
	/* One byte more than the limit tells output that fits exactly from output that does not. */
	ssize_t moved = splice(streams->pipes[index], NULL, streams->files[index], &streams->moved[index],
			       (size_t)(streams->limits[index] + 1 - streams->moved[index]), SPLICE_F_NONBLOCK);

	if (moved < 0)
		return errno == EAGAIN ? 0 : -1;
	if (moved && note_turn(streams, index) < 0)
		return -1;
	if (streams->spilled && clock_now_us() - began_us > STALL_US)
		streams->stalled_us += clock_now_us() - began_us;
	if (streams->moved[index] <= streams->limits[index])
		return 0;
	streams->overflowed = true;
	close_fd(&streams->pipes[index]);
	return ftruncate(streams->files[index], streams->limits[index]);
}

/* How much of a stream the tap may have next: with ordered output, nothing out of turn. */
static size_t tap_allowance(struct streams *streams, int index)
{
	for (; streams->tapped_turns < streams->turns; streams->tapped_turns++) {
		int stream = stream_of(streams->tapped_turns);
		uint32_t end = 0;

		(void)!pread(streams->turns_fd, &end, sizeof end, (off_t)(streams->tapped_turns * sizeof end));
		if (streams->tapped[stream] < end)
			return stream == index ? (size_t)min64(end - streams->tapped[index], TAP_MESSAGE_BYTES) : 0;
	}
	return TAP_MESSAGE_BYTES;
}

/* A tap that fails loses nothing, since the result has all of the output. */
static void feed_tap(struct streams *streams, int index)
{
	char message[1 + TAP_MESSAGE_BYTES];
	size_t allowed = tap_allowance(streams, index);

	if (!allowed)
		return;
	ssize_t size = pread(streams->files[index], message + 1, allowed, streams->tapped[index]);

	message[0] = (char)index;
	if (size > 0 && send(streams->tap_fd, message, (size_t)size + 1, MSG_DONTWAIT | MSG_NOSIGNAL) > 0)
		streams->tapped[index] += size;
	else if (size <= 0 || errno != EAGAIN)
		close_fd(&streams->tap_fd);
}

static bool awaits_tap(const struct streams *streams, int index)
{
	return streams->tap_fd >= 0 && streams->tapped[index] < streams->moved[index];
}

void streams_set_tap(struct streams *streams, int tap_fd)
{
	close_fd(&streams->tap_fd);
	streams->tap_fd = tap_fd;
	for (int i = 1; i < STREAM_COUNT; i++)
		streams->moved[i] = streams->tapped[i] = 0;
}

int streams_input_file(const struct host *host, int input_fd, int64_t size, struct error *err)
{
	auto_close int copy = io_memfd("input");

	if (copy < 0 || io_copy(copy, input_fd, size) < 0)
		return error_set(err, errno, "write the program's input");
	/* The mode is for a program that opens /dev/stdin. */
	int fd = io_seal(copy) < 0 || fchmod(copy, 0444) < 0 ? -1 : host_reopen_to_read(host, copy);

	return fd < 0 ? error_set(err, errno, "open the program's input") : fd;
}

void streams_spill(struct streams *streams, int spill_fd)
{
	streams->files[1] = spill_fd;
	streams->spilled = spill_fd >= 0;
	if (!streams->spilled)
		streams->limits[1] = min64(streams->limits[1], JOB_MOST_OUTPUT_BYTES);
}

int streams_open(struct streams *streams, int input_fd, const struct box *box, struct fds *theirs, struct error *err)
{
	for (int i = 0; i < STREAM_COUNT; i++) {
		int ends[2];

		if (theirs->at[i] >= 0)
			continue;
		if (pipe2(ends, O_CLOEXEC) < 0)
			return error_set(err, errno, "create a pipe");
		theirs->at[i] = ends[i != 0];
		streams->pipes[i] = ends[i == 0];
		if (i == 0)
			streams->files[i] = input_fd;
		if (box->tier->fit_pipe(box, ends[0], min64(streams->limits[i], JOB_MOST_OUTPUT_BYTES)) < 0 ||
		    fcntl(streams->pipes[i], F_SETFL, O_NONBLOCK) < 0)
			return error_set(err, errno, "set up a pipe");
	}
	return streams->pipes[0] >= 0 && feed(streams) < 0 ? error_set(err, errno, "write the program's input") : 0;
}

int streams_keep_order(struct streams *streams, const struct fds *theirs, struct error *err)
{
	streams->turns_fd = io_memfd("turns");
	if (streams->turns_fd < 0 || gate_open(&streams->gate, streams->pipes, theirs->at) < 0)
		return error_set(err, errno, "keep the order of the program's output");
	return 0;
}

int64_t streams_due_us(const struct streams *streams)
{
	return streams->gate.shut ? streams->gate.due_us : INT64_MAX;
}

/* If another thread's write gets in the way, the knock or the deadline still stands, and brings us here again. */
static int tend_gate(struct streams *streams, bool is_knocking)
{
	struct gate *gate = &streams->gate;

	if (streams->overflowed || streams->turns == MOST_TURNS)
		gate_close(gate, streams->pipes);
	if (!gate->shut || (!is_knocking && clock_now_us() < gate->due_us))
		return 0;
	streams->was_knocked |= is_knocking;
	if (drain(streams, 3 - gate->shut) < 0)
		return -1;
	if (!streams->overflowed)
		gate_change(gate, streams->pipes);
	return 0;
}

void streams_watch(const struct streams *streams, struct pollfd watched[STREAM_WATCHED])
{
	for (int i = 0; i < STREAM_COUNT; i++)
		watched[i] = (struct pollfd){streams->pipes[i], i == 0 ? POLLOUT : POLLIN, 0};
	if (streams->gate.shut)
		watched[streams->gate.shut].fd = -1;
	watched[STREAM_COUNT + 1] = (struct pollfd){streams->gate.shut ? streams->gate.knock_fd : -1, POLLIN, 0};
	watched[STREAM_COUNT] =
		(struct pollfd){awaits_tap(streams, 1) || awaits_tap(streams, 2) ? streams->tap_fd : -1, POLLOUT, 0};
}

int streams_pump(struct streams *streams, const struct pollfd watched[STREAM_WATCHED], struct error *err)
{
	if (watched[0].revents && feed(streams) < 0)
		return error_set(err, errno, "write the program's input");
	for (int i = 1; i < STREAM_COUNT; i++) {
		if ((watched[i].revents & POLLIN) && drain(streams, i) < 0)
			return error_set(err, errno, "read the program's output");
		if (watched[i].revents == POLLHUP)
			close_fd(&streams->pipes[i]);
		if (awaits_tap(streams, i))
			feed_tap(streams, i);
	}
	if (tend_gate(streams, watched[STREAM_COUNT + 1].revents) < 0)
		return error_set(err, errno, "read the program's output");
	return 0;
}

int streams_finish(struct streams *streams, struct fds *result, struct error *err)
{
	struct pollfd watched[STREAM_WATCHED];

	close_fd(&streams->pipes[0]);
	gate_close(&streams->gate, streams->pipes);
	do {
		streams_watch(streams, watched);
		if (poll(watched, STREAM_COUNT, 0) < 0)
			return error_set(err, errno, "poll the program's output");
		if (streams_pump(streams, watched, err) < 0)
			return -1;
	} while ((watched[1].revents | watched[2].revents) & POLLIN);
	for (int i = 1; i < STREAM_COUNT; i++) {
		if (streams->files[i] >= 0 && !(i == 1 && streams->spilled) && io_seal(streams->files[i]) < 0)
			return error_set(err, errno, "seal the program's output");
		result->at[RESULT_FD_OUT + i - 1] = take_fd(&streams->files[i]);
	}
	if (streams->turns_fd >= 0 && (end_turn(streams) < 0 || io_seal(streams->turns_fd) < 0))
		return error_set(err, errno, "seal the order of the program's output");
	result->at[RESULT_FD_TURNS] = take_fd(&streams->turns_fd);
	return 0;
}
