#include "core/base/io.h"
#include "core/base/scope.h"
#include "fcgi/cli/cli.h"
#include "fcgi/serve/instance.h"
#include "fcgi/serve/note.h"

#include <stdio.h>

/* With the 10 s before a reply's first space, less than the 30 s of silence after which verl gives up. */
#define DEFAULT_WAIT "15"
#define LONGEST_WAIT_SECONDS 3000
/* The package's script starts the service afresh on this. */
#define EXIT_NEEDS_START 3

static int read_wait(const struct invocation *call, int64_t *seconds)
{
	const char *given = cli_flag(call, "wait") ?: DEFAULT_WAIT;
	char *end;

	*seconds = strtoll(given, &end, 10);
	if (!*end && *seconds >= 1 && *seconds <= LONGEST_WAIT_SECONDS)
		return 0;
	fprintf(stderr, "proctor: --wait takes a whole number of seconds from 1 to %d\n", LONGEST_WAIT_SECONDS);
	return -1;
}

static int explain_absence(const struct config *config)
{
	char data_dir[CONFIG_PATH_SIZE + 8];

	snprintf(data_dir, sizeof data_dir, "%s/data", config->state_dir);
	fprintf(stderr,
		instance_is_running(data_dir) ? "proctor: the service that uses %s cannot be upgraded while it runs: "
						"it is too old for that, or "
						"it does not run as root. Restart it once\n"
					      : "proctor: no service is using %s, so there is nothing to upgrade. "
						"Start it, or name its state "
						"directory with --state-dir\n",
		config->state_dir);
	return EXIT_NEEDS_START;
}

static int await_note(int fd, struct note *note, struct error *err)
{
	if (!note_receive(fd, note, NULL))
		return error_set(err, 0, "the service stopped, or is of a version that needs a restart; see its log");
	return note->kind == NOTE_FAILED ? error_set(err, 0, "%.370s", note->text) : 0;
}

static void print_outcome(const struct note *note)
{
	long long sessions = note->numbers[OUTCOME_SESSIONS];

	printf("The service now runs %s. New work waited for %.2f s.\n", note->text,
	       (double)note->numbers[OUTCOME_WAIT_MS] / 1000);
	if (sessions)
		printf("%lld open session%s files, and lose%s variables and processes.\n", sessions,
		       sessions == 1 ? " keeps its" : "s keep their", sessions == 1 ? "s its" : " their");
	fflush(stdout);
}

static int upgrade(struct invocation *call, struct error *err)
{
	struct note note = {.kind = NOTE_UPGRADE};
	int64_t seconds;

	if (read_wait(call, &seconds) < 0)
		return EXIT_USAGE;
	if (geteuid() != 0)
		return error_set(err, 0, "only root may upgrade the service. Run it with sudo");
	auto_close int fd = instance_connect(call->config);

	if (fd < 0)
		return explain_absence(call->config);
	note.numbers[0] = seconds;
	if (note_send(fd, note, NULL) < 0)
		return error_set(err, errno, "ask the service");
	if (await_note(fd, &note, err) < 0) {
		if (note.kind != NOTE_FAILED || note.numbers[0])
			return -1;
		fprintf(stderr, "proctor: %s\nThe service was not upgraded, and goes on as it was.\n", err->text);
		return 1;
	}
	print_outcome(&note);
	if (io_wait(fd, POLLIN, (int)seconds * 1000))
		return await_note(fd, &note, err);
	puts("The previous version is still finishing work that it had begun, and ends by itself after that.");
	return 0;
}

const struct command upgrade_commands[] = {
	{"upgrade",
	 "",
	 "make the running service go over to the installed program, and lose no request\n"
	 "It needs root. The service runs the file that it was started from, which reads the configuration again. "
	 "Running "
	 "work finishes and new work waits. If the new program or its migration fails, the old one keeps serving, and "
	 "the "
	 "exit status is 1. It is 3 if no service runs, or one that is too old for this and needs a restart.\n"
	 "  sudo make install && sudo proctor upgrade",
	 0,
	 0,
	 {{"wait", "SECONDS",
	   "call it off if the checks take longer, or new work has to wait longer (default: " DEFAULT_WAIT ")"}},
	 upgrade},
	{0},
};
