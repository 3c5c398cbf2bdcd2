/* The commands, and the options that they share. */
#pragma once

#include "core/base/buffer.h"
#include "core/config/config.h"
#include "store/accounts.h"

#define CLI_MAX_FLAGS 12
#define EXIT_USAGE 2

struct cli_flag {
	const char *name;
	const char *value; /* what the help calls its value; NULL for a switch. Completion knows LANGUAGE and a|b */
	const char *help;
};

enum {
	COMMON_STATE_DIR,
	COMMON_CONFIG,
	COMMON_SET,
	COMMON_HELP,
	COMMON_VERSION,
};

struct invocation;

struct command {
	const char *name; /* one word or two */
	const char *arguments;
	/* One line. Further ones are paragraphs for --help and the manual; those that start with two spaces, examples.
	 */
	const char *summary;
	int min_arguments, max_arguments; /* -1: any number */
	struct cli_flag flags[CLI_MAX_FLAGS];
	/* Returns the exit status; or -1 with *err set, which is printed and exits with 1. */
	int (*run)(struct invocation *call, struct error *err);
};

struct invocation {
	const struct command *command;
	struct config *config;
	char **arguments;
	int argument_count;
	const char *flag_values[CLI_MAX_FLAGS];
	char **argv; /* the whole command line */
};

int cli_main(int argc, char **argv);

/* A flag's value, "" for a switch that was given, or NULL. */
const char *cli_flag(const struct invocation *call, const char *name);

/* Opens the database for an administrative command, whether or not the server is running. The process is the
 * service's user from then on, so open the operator's own files first. */
struct store *cli_open_store(const struct invocation *call, struct error *err);

/* Who runs this process, for the log of changes. Ask before it becomes the service's user. */
struct actor cli_actor(void);

/* Fails, and says so, when there is no such account. */
int cli_find_account(struct store *store, const char *name, struct account *account, struct error *err);

/* Prints each language's state, version and libraries. Needs a running engine. Returns how many are installed but
 * broken: one that is missing is the operator's choice. */
int runtime_report(const struct config *config);

/* Walks the commands: pass NULL first, then the previous one. */
const struct command *cli_next_command(const struct command *previous);
const struct command *cli_find_command(char **words, int count);

/* Among the common flags, and the command's own unless that is NULL. */
const struct cli_flag *cli_find_flag(const struct command *command, struct bytes name);
extern const struct cli_flag cli_common_flags[CLI_MAX_FLAGS];

/* Each list ends with a NULL name. */
extern const struct command environment_commands[], help_commands[], work_commands[], upgrade_commands[];
extern const struct command serve_commands[], doctor_commands[], run_commands[], account_commands[], key_commands[];
extern const struct command dataset_commands[], check_commands[], export_commands[], eval_commands[],
	runtime_commands[], usage_commands[];
