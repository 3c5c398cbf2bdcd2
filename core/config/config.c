#include "core/config/config.h"

#include "core/base/io.h"
#include "core/base/origin.h"
#include "core/base/scope.h"
#include "core/config/address.h"
#include "core/config/option.h"
#include "core/protocol/spawner.h"

#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>

#define DEFAULT_FILE "/etc/proctor/proctor.conf"
#define MOST_SANDBOXES 1000 /* for each block of uids */
#define TEXT(member, value, checker)                                                                                   \
	{                                                                                                              \
		OPTION(struct config, member, TEXT), .initial = value, .plain = true, .check = checker                 \
	}
#define FLAG(member, value)                                                                                            \
	{                                                                                                              \
		OPTION(struct config, member, FLAG), .initial = #value                                                 \
	}
#define NUMBER(member, value, low, high)                                                                               \
	{                                                                                                              \
		OPTION(struct config, member, NUMBER), .initial = #value, .min = low, .max = high                      \
	}

/* In --set, or where a file's quotes do not pair up, either would otherwise become part of a name, silently. */
static int check_plain(const char *value, struct error *err)
{
	if (*value == '"' || *value == '\'' || strstr(value, " #") || strstr(value, " ;"))
		return error_set(err, 0, "a value cannot start with a quote, or hold a '#' or ';' after a blank");
	return 0;
}

static int check_filled(const char *value, struct error *err)
{
	return *value ? check_plain(value, err) : error_set(err, 0, "must not be empty");
}

static int check_absolute(const char *value, struct error *err)
{
	struct bytes rest = bytes_of(value), path;

	while (bytes_next_word(&rest, &path))
		if (path.data[0] != '/')
			return error_set(err, 0, "'%.*s' is not an absolute path", (int)path.size, path.data);
	return 0;
}

/* It becomes one word of a list of mounts. */
static int check_one_path(const char *value, struct error *err)
{
	if (strpbrk(value, " \t:'{*?[\\"))
		return error_set(err, 0, "expected one path, without blanks, colons, quotes or wildcards");
	return check_absolute(value, err);
}

static int check_address(const char *value, struct error *err)
{
	const char *colon = strrchr(value, ':');
	char *end = NULL;
	long port = colon ? strtol(colon + 1, &end, 10) : 0;

	if (*value && (port < 1 || port > 65535 || *end))
		return error_set(err, 0, "'%s' is not HOST:PORT", value);
	return 0;
}

static int check_origins(const char *value, struct error *err)
{
	struct bytes rest = bytes_of(value), origin;

	while (bytes_next_word(&rest, &origin))
		if (!bytes_equal(origin, bytes_of("*")) && origin_check(origin, err) < 0)
			return error_wrap(err, "'%.*s'", (int)origin.size, origin.data);
	return 0;
}

/* It names a stream, and starts each subject. */
static int check_fleet_name(const char *value, struct error *err)
{
	if (!*value || value[strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789-_")])
		return error_set(err, 0, "use small letters, digits, '-' and '_'");
	return 0;
}

static const struct option_spec options[] = {
	TEXT(state_dir, "/var/lib/proctor", check_filled),
	TEXT(languages_file, "", check_plain),
	TEXT(runtime_dir, "/opt/proctor", check_absolute),
	TEXT(listen, "", check_address),
	TEXT(socket, "", check_absolute),
	TEXT(socket_group, "www-data", check_filled),
	TEXT(user, "", check_plain),
	TEXT(nginx, "/usr/sbin/nginx", check_absolute),
	FLAG(allow_local, true),
	TEXT(allowed_origins, "", check_origins),
	FLAG(allow_files, true),
	FLAG(warm_python, true),
	FLAG(reuse_sandboxes, true),
	FLAG(prepare_languages, true),
	NUMBER(workers, 2, 1, 64),
	NUMBER(drain_seconds, 30, 0, 3600),

	NUMBER(max_body_mb, 64, 1, 1024),
	NUMBER(max_code_mb, 4, 1, 1024),
	NUMBER(max_json_depth, 64, 4, 256),
	NUMBER(max_json_containers, 100000, 16, 10000000),
	NUMBER(max_cases, 1000, 1, 100000),
	NUMBER(max_batch_size, 200, 1, 4096),
	NUMBER(max_reward_items, 10000, 1, 100000),
	NUMBER(max_files, 1024, 1, 65536),
	NUMBER(max_output_mb, 16, 1, 128),
	NUMBER(max_fetch_mb, 64, 1, 1024),
	NUMBER(default_timeout_seconds, 10, 1, 86400),
	NUMBER(max_timeout_seconds, 300, 1, 86400),
	NUMBER(default_memory_mb, 1024, 16, 1048576),
	NUMBER(max_memory_mb, 8192, 16, 1048576),
	NUMBER(compile_memory_mb, 2048, 16, 1048576),
	NUMBER(max_tasks, 256, 1, 32768),
	NUMBER(max_scratch_mb, 512, 1, 1048576),
	NUMBER(job_cpus, 1, 1, 1024),
	NUMBER(request_memory_mb, 0, 0, 1048576),

	NUMBER(cpus, 0, 0, 1024),
	NUMBER(max_sandboxes, 0, 0, 1000),
	NUMBER(max_waiting, 2048, 1, 65536),
	NUMBER(account_concurrency, 0, 0, 1000),
	NUMBER(memory_budget_mb, 0, 0, 1073741824),
	NUMBER(memory_overcommit_percent, 400, 100, 10000),
	NUMBER(keep_alive_after_ms, 10000, 100, 60000),
	NUMBER(compile_cache_mb, 512, 1, 1048576),
	NUMBER(compile_cache_entries, 1024, 1, 4096),
	NUMBER(warm_interpreters, 32, 1, 62),
	NUMBER(warm_max_jobs, 10000, 1, 100000000),
	NUMBER(warm_idle_seconds, 600, 1, 86400),

	NUMBER(max_sessions, 256, 0, 1500),
	NUMBER(account_sessions, 64, 1, 1500),
	NUMBER(session_idle_seconds, 900, 1, 604800),
	NUMBER(max_session_idle_seconds, 86400, 1, 604800),

	NUMBER(price_execution_micros, 0, 0, 1000000000),
	NUMBER(price_cpu_second_micros, 0, 0, 1000000000),
	NUMBER(price_gib_second_micros, 0, 0, 1000000000),
	NUMBER(price_idle_gib_second_micros, 0, 0, 1000000000),
	NUMBER(idle_charge_seconds, 300, 1, 86400),
	NUMBER(account_storage_mb, 10240, 0, 1000000000),
	NUMBER(max_import_mb, 16384, 1, 1000000000),
	NUMBER(import_memory_mb, 4096, 64, 1048576),
	NUMBER(keep_draft_seconds, 86400, 1, 1000000000),
	NUMBER(keep_output_seconds, 604800, 0, 1000000000),
	NUMBER(keep_executions_seconds, 7776000, 0, 1000000000),

	NUMBER(account_backlog, 100000, 1, 10000000),
	NUMBER(account_backlog_mb, 1024, 1, 1048576),
	NUMBER(account_results_mb, 2048, 1, 1048576),
	NUMBER(account_kept_mb, 1024, 0, 1048576),
	TEXT(callback_allow, "", address_check_ranges),
	TEXT(callback_ca, "", check_absolute),
	NUMBER(callback_tries, 20, 1, 100),
	NUMBER(callback_timeout_seconds, 15, 1, 300),

	TEXT(nats_url, "", check_plain),
	TEXT(nats_credentials, "", check_absolute),
	TEXT(nats_ca, "", check_absolute),
	TEXT(nats_fleet, "proctor", check_fleet_name),
	NUMBER(nats_lease_seconds, 5, 1, 300),
	NUMBER(nats_replicas, 1, 1, 5),
	NUMBER(test_cache_mb, 4096, 0, 1073741824),
	FLAG(gateway_runs_jobs, false),

	TEXT(root, "", check_absolute),
	TEXT(mounts, "/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ld.so.cache", check_absolute),
	TEXT(writable_dirs, "/mnt", check_absolute),
	TEXT(include_dir, "", check_one_path),
	TEXT(gpus, "", check_absolute),
	TEXT(runsc, "/usr/bin/runsc", check_absolute),
	NUMBER(uid_base, 1900000000, 1000, 2100000000),
	{0},
};

static void *only_section(void *config, const char *section, struct error *err)
{
	if (!*section)
		return config;
	error_set(err, 0, "this file has no sections, but the key is under [%s]", section);
	return NULL;
}

static int read_file(struct config *config, const char *file, struct error *err)
{
	auto_buffer struct buffer text = {0};
	const char *path = file ? file : DEFAULT_FILE;

	if (io_read_file(path, MIB, &text) < 0)
		return !file && errno == ENOENT ? 0 : error_set(err, errno, "read %s", path);
	return option_parse(path, buffer_bytes(&text), options, only_section, config, err);
}

static int apply_override(struct config *config, const char *assignment, struct error *err)
{
	const char *equals = strchr(assignment, '=');
	auto_free char *name = equals ? strndup(assignment, (size_t)(equals - assignment)) : NULL;

	if (!name)
		return error_set(err, 0, "--set %s: expected KEY=VALUE", assignment);
	return option_set(options, config, name, equals + 1, err) < 0 ? error_wrap(err, "--set %s", assignment) : 0;
}

static int fill_automatic(struct config *config, struct error *err)
{
	int most = MOST_SANDBOXES * (int)uid_blocks(config->max_sessions);
	cpu_set_t allowed;

	if (!config->cpus)
		config->cpus = sched_getaffinity(0, sizeof allowed, &allowed) < 0 ? 1 : CPU_COUNT(&allowed);
	config->instance.chooses_sandboxes = !config->max_sandboxes;
	if (!config->max_sandboxes)
		config->max_sandboxes =
			min64(min64(MOST_SANDBOXES, most - config->max_sessions), max64(64, 16 * config->cpus));
	if (config->max_sandboxes + config->max_sessions > most)
		return error_set(err, 0, "max_sandboxes and max_sessions may add up to %d at most", most);
	config->session_idle_seconds = min64(config->session_idle_seconds, config->max_session_idle_seconds);
	config->default_timeout_seconds = min64(config->default_timeout_seconds, config->max_timeout_seconds);
	config->default_memory_mb = min64(config->default_memory_mb, config->max_memory_mb);
	if (config_gpu_count(config) > CONFIG_MAX_GPUS)
		return error_set(err, 0, "gpus lists more than %d devices", CONFIG_MAX_GPUS);
	return 0;
}

struct config *config_load(const char *file, char *const *overrides, size_t override_count, struct error *err)
{
	struct config *config = calloc(1, sizeof *config);

	if (!config) {
		error_set(err, errno, "load the configuration");
		return NULL;
	}
	option_set_defaults(options, config);
	int status = read_file(config, file, err);

	for (size_t i = 0; status == 0 && i < override_count; i++)
		status = apply_override(config, overrides[i], err);
	if (status == 0 && fill_automatic(config, err) == 0 &&
	    language_table_load(&config->languages, config->languages_file, err) == 0)
		return config;
	free(config);
	return NULL;
}

void config_fit_memory(struct config *config, int64_t bytes)
{
	/* A job's two streams are outside its own limit, and are held twice on their way into a reply. Those of all
	 * sandboxes together may take half of the memory. */
	int64_t most_sandboxes = max64(2, bytes / 2 / (4 * config->max_output_mb * MIB));

	if (!config->memory_budget_mb)
		config->memory_budget_mb = bytes / MIB * 4 / 5;
	if (config->instance.chooses_sandboxes)
		config->max_sandboxes = min64(config->max_sandboxes, most_sandboxes);
}

int config_export(const struct config *config, struct error *err)
{
	auto_close int fd = io_memfd("config");

	if (fd < 0 || io_write_all(fd, config, sizeof *config) < 0 || io_seal(fd) < 0)
		return error_set(err, errno, "copy the configuration");
	return take_fd(&fd);
}

const struct config *config_import(int fd, struct error *err)
{
	if (!io_is_sealed(fd) || lseek(fd, 0, SEEK_END) != sizeof(struct config)) {
		error_set(err, 0, "roles are started by `proctor serve`");
		return NULL;
	}
	const struct config *config = mmap(NULL, sizeof *config, PROT_READ, MAP_PRIVATE, fd, 0);

	if (config != MAP_FAILED)
		return config;
	error_set(err, errno, "map the configuration");
	return NULL;
}

const char *config_run_path(const struct config *config, const char *name, char path[CONFIG_PATH_SIZE + 64])
{
	snprintf(path, CONFIG_PATH_SIZE + 64, "%s/%s", config->instance.run_dir, name);
	return path;
}

uint32_t config_gpu_count(const struct config *config)
{
	struct bytes rest = bytes_of(config->gpus), word;
	uint32_t count = 0;

	while (bytes_next_word(&rest, &word))
		count++;
	return count;
}
