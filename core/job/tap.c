#include "core/job/tap.h"

#include "core/base/io.h"
#include "core/base/message.h"
#include "core/base/scope.h"
#include "core/protocol/spawner.h"

#include <sys/socket.h>

static void pass_on(struct tap *tap, int stream, struct bytes data)
{
	if (!data.size)
		return;
	tap->used = true;
	tap->passed[stream - 1] += data.size;
	tap->hooks->output(tap->hooks->context, stream, data);
}

int tap_open(struct tap *tap, const struct result *result, struct error *err)
{
	int pair[2];

	close_fd(&tap->fd);
	if (message_pair(pair) < 0)
		return error_set(err, errno, "create a socket for the output");
	tap->fd = pair[0];
	if (result->build_in_run) {
		pass_on(tap, STDOUT_FILENO, buffer_bytes(&result->compile.out));
		pass_on(tap, STDERR_FILENO, buffer_bytes(&result->compile.err));
	}
	return pair[1];
}

void tap_finish(struct tap *tap, const struct result *result, int turns_fd)
{
	const struct buffer *texts[] = {&result->run.out, &result->run.err};
	const struct buffer *built[] = {&result->compile.out, &result->compile.err};
	auto_buffer struct buffer turns = {0};
	uint32_t length;

	close_fd(&tap->fd);
	if (io_read_memfd(turns_fd, &turns) < 0)
		return;
	for (size_t turn = 0; turn < turns.size / sizeof length; turn++) {
		size_t side = turn % 2;

		memcpy(&length, turns.data + turn * sizeof length, sizeof length);
		size_t end = length + (result->build_in_run ? built[side]->size : 0);

		end = end < texts[side]->size ? end : texts[side]->size;
		for (size_t at; (at = tap->passed[side]) < end;) {
			size_t size = end - at < TAP_MESSAGE_BYTES ? end - at : TAP_MESSAGE_BYTES;

			pass_on(tap, (int)side + 1, (struct bytes){texts[side]->data + at, size});
		}
	}
}

void tap_read(struct tap *tap)
{
	char message[1 + TAP_MESSAGE_BYTES];
	ssize_t size = recv(tap->fd, message, sizeof message, MSG_DONTWAIT);

	if (size > 0 && (message[0] == STDOUT_FILENO || message[0] == STDERR_FILENO))
		pass_on(tap, message[0], (struct bytes){message + 1, (size_t)size - 1});
	else if (size >= 0 || errno != EAGAIN)
		close_fd(&tap->fd);
}
