#include "core/config/roster.h"

#include "core/base/io.h"
#include "core/base/scope.h"
#include "core/config/tiers.h"

#include <fcntl.h>
#include <stdio.h>

#define ROSTER_FILE "roster"
#define NODES_FILE "nodes"
#define MOST_NODES 100000

static int replace_file(const struct config *config, const char *name, struct bytes content)
{
	char path[CONFIG_PATH_SIZE + 64], partial[sizeof path];

	if (io_create_file(AT_FDCWD, config_run_path(config, ROSTER_FILE ".new", partial), 0600, content) < 0)
		return -1;
	return rename(partial, config_run_path(config, name, path));
}

int roster_write(const struct config *config, const struct roster *roster)
{
	return replace_file(config, ROSTER_FILE, (struct bytes){(const char *)roster, sizeof *roster});
}

int roster_write_nodes(const struct config *config, struct bytes nodes)
{
	return replace_file(config, NODES_FILE, nodes);
}

size_t roster_read_nodes(const struct config *config, struct buffer *nodes)
{
	char path[CONFIG_PATH_SIZE + 64];

	if (io_read_file(config_run_path(config, NODES_FILE, path), MOST_NODES * sizeof(struct roster_node), nodes) < 0)
		return 0;
	return nodes->size / sizeof(struct roster_node);
}

void roster_read(const struct config *config, struct roster *roster)
{
	char path[CONFIG_PATH_SIZE + 64];
	auto_close int fd = open(config_run_path(config, ROSTER_FILE, path), O_RDONLY | O_CLOEXEC);

	if (fd < 0 || read(fd, roster, sizeof *roster) != sizeof *roster)
		*roster = (struct roster){.problem.text = "the gateway is starting"};
}

int64_t roster_sandboxes(const struct config *config)
{
	struct roster roster;

	if (config->instance.part != PART_GATEWAY)
		return config->max_sandboxes;
	roster_read(config, &roster);
	return max64(1, roster.sandboxes);
}

int64_t roster_cpus(const struct config *config)
{
	struct roster roster;

	if (config->instance.part != PART_GATEWAY)
		return config->cpus;
	roster_read(config, &roster);
	return max64(1, roster.cpus);
}

int roster_require(const struct roster *roster, const struct config *config, const struct language *language,
		   struct error *err)
{
	const struct roster_language *known = &roster->languages[language - config->languages.at];

	if (roster->ready && known->nodes)
		return 0;
	if (!roster->ready)
		error_set(err, 0, "Nothing can run: %s", roster->problem.text);
	else if (known->toolchain)
		error_set(err, 0, "The executors that have %s have left", language->id);
	else
		return error_set(err, 0, "No executor has %s. On one or all of them, run: proctor runtime install %s",
				 language->id, language->id);
	err->code = EAGAIN;
	return -1;
}

int roster_require_isolation(const struct roster *roster, enum isolation isolation, struct error *err)
{
	if (roster->ready && (roster->isolations >> isolation & 1))
		return 0;
	if (!roster->ready)
		error_set(err, 0, "%s", roster->problem.text);
	else if (roster->past_isolations >> isolation & 1)
		error_set(err, 0, "The executors that have %s have left", isolation_name(isolation));
	else
		return error_set(err, 0, "No executor has %s. On each, `proctor doctor` says why",
				 isolation_name(isolation));
	err->code = EAGAIN;
	return -1;
}

int roster_require_both(const struct config *config, const struct language *language, enum isolation isolation,
			struct error *err)
{
	struct roster roster;

	if (config->instance.part != PART_GATEWAY || isolation == ISOLATION_NAMESPACES || isolation >= ISOLATION_COUNT)
		return 0;
	roster_read(config, &roster);
	if ((roster.isolations & ~roster.languages[language - config->languages.at].isolations) >> isolation & 1)
		return error_set(err, 0, "No executor that has %s gets jobs in %s", isolation_name(isolation),
				 language->id);
	return 0;
}
