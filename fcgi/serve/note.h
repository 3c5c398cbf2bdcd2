/* What `proctor upgrade`, the anchor and the supervisors say to each other. Two versions of Proctor speak this during
 * an upgrade, so add kinds only at the end. Any other change needs a new NOTE_VERSION, and costs operators a restart.
 */
#pragma once

#include "core/base/error.h"
#include "core/base/message.h"

#include <stdbool.h>
#include <stdint.h>

#define NOTE_VERSION 1

enum note_kind {
	/* Answers. */
	NOTE_DONE,
	NOTE_FAILED,  /* text: why. numbers, to the command: whether the service stops */
	NOTE_SERVING, /* the first supervisor has started; or, to the command, the new one has. numbers: enum outcome */

	NOTE_UPGRADE, /* from the command. numbers: the seconds that it allows */

	/* To a program that has just been executed. See enum handed. */
	NOTE_SUCCEED, /* text: the fixed settings. Answered with enum need, and the HANDED_CONFIG and HANDED_NGINX_CONF
		       */
	NOTE_ANCHOR,  /* text: the program's path. numbers: the pids of the supervisor and of nginx */

	/* To the new supervisor. */
	NOTE_MIGRATE,
	NOTE_SERVE, /* numbers: the nodes to wait for. It brings the socket on which sessions arrive */
	NOTE_ALONE, /* the old one has ended, and its sandboxes are gone */

	/* To the old one. */
	NOTE_HOLD,      /* numbers: whether to answer only once nothing runs. Answered with its fleet's nodes */
	NOTE_RESUME,    /* fails if the database has been migrated */
	NOTE_HAND_OVER, /* it brings the socket on which sessions leave. Answered with their number */
	NOTE_RETIRE,

	NOTE_HURRY, /* to a supervisor that is stopping: the operator has asked again */
};

/* What the new generation needs of the old, before it can serve. */
enum need {
	NEED_NOTHING,
	NEED_QUIET, /* they cannot share the GPUs, or the database's schema */
	NEED_GONE,  /* they cannot share a name in the fleet */
};

enum outcome {
	OUTCOME_WAIT_MS,
	OUTCOME_SESSIONS,
};

/* The descriptors of NOTE_SUCCEED and NOTE_ANCHOR. */
enum handed {
	HANDED_LOCK,
	HANDED_FCGI,
	HANDED_PASSED_IN,
	HANDED_PASSED_OUT,
	HANDED_LISTEN,
	HANDED_CONFIG,
	HANDED_CONTROL,
	HANDED_SUPERVISOR,
	HANDED_COMMAND,
	HANDED_LOG,
	HANDED_NGINX_CONF = 0,
};

struct note {
	uint32_t version, kind;
	int64_t serial; /* an answer has that of its question */
	int64_t numbers[4];
	char text[4096];
};

/* `fds` may be NULL. */
int note_send(int fd, struct note note, const struct fds *fds);

/* Answers with NOTE_FAILED if `failure` is not NULL, and otherwise with NOTE_DONE and the number. */
int note_answer(int fd, const struct note *question, int64_t number, const struct error *failure);

/* False when the peer has gone, or speaks another version. */
bool note_receive(int fd, struct note *note, struct fds *fds);

/* The kind of the note that waits, which stays there; or -1. */
int note_peek(int fd);

/* Executes a program, which finds `fd` with note_inherited(). Returns only on failure. */
void note_execute(int program_fd, char **argv, int fd);

/* The socket on which this program's first note waits, or -1 if an operator started it. */
int note_inherited(void);
