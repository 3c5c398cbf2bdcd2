#include "fcgi/serve/note.h"

#include "core/base/scope.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>

#define FD_VARIABLE "PROCTOR_UPGRADE_FD"

int note_send(int fd, struct note note, const struct fds *fds)
{
	note.version = NOTE_VERSION;
	return message_send(fd, &note, sizeof note, fds);
}

int note_answer(int fd, const struct note *question, int64_t number, const struct error *failure)
{
	struct note answer = {
		.kind = failure ? NOTE_FAILED : NOTE_DONE, .serial = question->serial, .numbers = {number}};

	snprintf(answer.text, sizeof answer.text, "%s", failure ? failure->text : "");
	return note_send(fd, answer, NULL);
}

bool note_receive(int fd, struct note *note, struct fds *fds)
{
	bool received = message_receive(fd, note, sizeof *note, fds, NULL) == 1 && note->version == NOTE_VERSION;

	note->text[sizeof note->text - 1] = '\0';
	return received;
}

int note_peek(int fd)
{
	/* A message begins with the mask of its descriptors. */
	struct {
		uint32_t present, version, kind;
	} head;

	return fd >= 0 && recv(fd, &head, sizeof head, MSG_PEEK | MSG_DONTWAIT) == sizeof head ? (int)head.kind : -1;
}

void note_execute(int program_fd, char **argv, int fd)
{
	char number[16];

	snprintf(number, sizeof number, "%d", fd);
	if (fcntl(fd, F_SETFD, 0) == 0 && setenv(FD_VARIABLE, number, 1) == 0)
		fexecve(program_fd, argv, environ);
	int code = errno;

	unsetenv(FD_VARIABLE);
	errno = code;
}

int note_inherited(void)
{
	static int fd = -1;
	const char *number = getenv(FD_VARIABLE);

	if (number) {
		fd = (int)strtol(number, NULL, 10);
		fcntl(fd, F_SETFD, FD_CLOEXEC);
		unsetenv(FD_VARIABLE);
	}
	return fd;
}
