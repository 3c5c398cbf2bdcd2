#include "fcgi/cli/cli.h"

#include "core/base/scope.h"
#include "datasets/storage/archive.h"
#include "fcgi/serve/instance.h"

#include <pwd.h>
#include <stdio.h>

static const struct command *const command_lists[] = {
	serve_commands,   work_commands,        upgrade_commands, doctor_commands, run_commands,
	account_commands, key_commands,         dataset_commands, check_commands,  export_commands,
	eval_commands,    environment_commands, runtime_commands, usage_commands,  help_commands,
};

const struct cli_flag cli_common_flags[CLI_MAX_FLAGS] = {
	[COMMON_STATE_DIR] = {"state-dir", "DIR", "where the database is (default: /var/lib/proctor)"},
	[COMMON_CONFIG] = {"config", "FILE", "the configuration (default: /etc/proctor/proctor.conf, if it exists)"},
	[COMMON_SET] = {"set", "KEY=VALUE", "override one configuration key; may be repeated"},
	[COMMON_HELP] = {"help", NULL, "describe the command"},
	[COMMON_VERSION] = {"version", NULL, "print the version"},
};

static int find_flag(const struct cli_flag *flags, const char *name, size_t length)
{
	for (int i = 0; flags && i < CLI_MAX_FLAGS && flags[i].name; i++)
		if (bytes_equal(bytes_of(flags[i].name), (struct bytes){name, length}))
			return i;
	return -1;
}

const char *cli_flag(const struct invocation *call, const char *name)
{
	int index = find_flag(call->command->flags, name, strlen(name));

	return index < 0 ? NULL : call->flag_values[index];
}

/* Between an installation and the upgrade, this program is newer than the service. */
static int check_schema(const char *data_dir, struct error *err)
{
	if (store_missing_migrations(data_dir, &(struct error){0}) > 0 && instance_is_running(data_dir))
		return error_set(
			err, 0,
			"the running service is an older version, whose database this one would have to migrate. "
			"Run `proctor upgrade` first");
	return 0;
}

struct store *cli_open_store(const struct invocation *call, struct error *err)
{
	if (instance_act_as_user(call->config, err) < 0 || check_schema(call->config->instance.state_dir, err) < 0)
		return NULL;

	struct store *store = store_open(call->config->instance.state_dir, err);

	if (store && archive_unpack(call->config, store, err) < 0)
		store_close(&store);
	return store;
}

struct actor cli_actor(void)
{
	static char name[64];
	const struct passwd *user = getpwuid(getuid());
	const char *sudo_user = getenv("SUDO_USER");

	if (user)
		snprintf(name, sizeof name, "%s", user->pw_name);
	else
		snprintf(name, sizeof name, "%u", getuid());
	return (struct actor){
		.user = name, .sudo_user = sudo_user && *sudo_user ? sudo_user : NULL, .may_lock_out = true};
}

const struct command *cli_next_command(const struct command *previous)
{
	bool is_next = !previous;

	for (size_t i = 0; i < COUNT(command_lists); i++)
		for (const struct command *command = command_lists[i]; command->name; command++) {
			if (is_next)
				return command;
			is_next = command == previous;
		}
	return NULL;
}

const struct command *cli_find_command(char **words, int count)
{
	const struct command *command = NULL;
	char name[128];

	snprintf(name, sizeof name, "%s%s%s", words[0], count > 1 ? " " : "", count > 1 ? words[1] : "");
	while ((command = cli_next_command(command)) && strcmp(command->name, name) != 0)
		;
	return command;
}

const struct cli_flag *cli_find_flag(const struct command *command, struct bytes name)
{
	int own = command ? find_flag(command->flags, name.data, name.size) : -1;
	int common = find_flag(cli_common_flags, name.data, name.size);

	return own >= 0 ? &command->flags[own] : common >= 0 ? &cli_common_flags[common] : NULL;
}
