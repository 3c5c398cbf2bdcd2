/* --help, the manual page and shell completion. All are made from the command table, so they cannot disagree. */
#pragma once

#include "fcgi/cli/cli.h"

#include <stdio.h>

/* What the completion scripts run: `proctor complete WORD...` */
#define COMPLETE_COMMAND "complete"

/* Lists the commands whose first word is `group`, or all when there is no such command. */
void help_print_commands(FILE *out, const char *group);
void help_print_command(const struct command *command);

/* Prints what the last word may become. Nothing means that the shell should offer file names. */
int complete_main(char **words, int count);
