/* Every setting and the language table, as plain data without pointers: `serve` reads the files once and hands
 * each role a sealed copy, so that a restarted role never disagrees with the others. conf/proctor.conf
 * describes the keys. */
#pragma once

#include "core/base/error.h"
#include "core/config/language.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define CONFIG_PATH_SIZE 1024
#define CONFIG_MAX_GPUS 32

enum instance_part {
	PART_WHOLE,
	PART_GATEWAY, /* it serves requests, and a fleet runs them */
	PART_NODE,
};

struct config {
	char state_dir[CONFIG_PATH_SIZE], languages_file[CONFIG_PATH_SIZE], runtime_dir[CONFIG_PATH_SIZE];
	char listen[256], socket[108], socket_group[64], user[64], nginx[CONFIG_PATH_SIZE];
	char allowed_origins[2048];
	bool allow_local, allow_files, warm_python, reuse_sandboxes, prepare_languages;
	int64_t workers, drain_seconds;

	int64_t max_body_mb, max_code_mb, max_json_depth, max_json_containers, max_files, max_output_mb, max_fetch_mb;
	int64_t default_timeout_seconds, max_timeout_seconds, default_memory_mb, max_memory_mb, compile_memory_mb;
	int64_t max_batch_size, max_sessions, account_sessions, session_idle_seconds, max_session_idle_seconds;
	int64_t max_reward_items, max_cases, max_tasks, max_scratch_mb, job_cpus, request_memory_mb;

	int64_t cpus, max_sandboxes, max_waiting, account_concurrency, memory_budget_mb, memory_overcommit_percent;
	int64_t keep_alive_after_ms, compile_cache_mb, compile_cache_entries;
	int64_t warm_interpreters, warm_max_jobs, warm_idle_seconds;

	int64_t price_execution_micros, price_cpu_second_micros, price_gib_second_micros;
	int64_t price_idle_gib_second_micros, idle_charge_seconds;
	int64_t keep_output_seconds, keep_executions_seconds, keep_draft_seconds, account_storage_mb, account_kept_mb;
	int64_t max_import_mb, import_memory_mb;

	int64_t account_backlog, account_backlog_mb, account_results_mb, callback_tries, callback_timeout_seconds;
	char callback_allow[1024], callback_ca[CONFIG_PATH_SIZE];

	char root[CONFIG_PATH_SIZE], mounts[CONFIG_PATH_SIZE], writable_dirs[256], gpus[512];
	char runsc[CONFIG_PATH_SIZE], include_dir[CONFIG_PATH_SIZE];
	int64_t uid_base;

	char nats_url[512], nats_credentials[CONFIG_PATH_SIZE], nats_ca[CONFIG_PATH_SIZE], nats_fleet[48];
	int64_t nats_lease_seconds, nats_replicas;
	int64_t test_cache_mb;
	bool gateway_runs_jobs;

	/* Not keys: `serve` fills these in for its roles. */
	struct {
		char id[17];
		enum instance_part part;
		char state_dir[CONFIG_PATH_SIZE]; /* the state directory by a path that the service's user can reach */
		char run_dir[CONFIG_PATH_SIZE];
		uid_t uid; /* of the unprivileged roles */
		gid_t gid;
		uid_t first_job_uid;
		bool chooses_sandboxes; /* max_sandboxes was 0 */
		int cgroup_version;
		char cgroup_dirs[5][CONFIG_PATH_SIZE]; /* the instance's own group, by controller; or "" */
		struct error problem; /* why no job can run, if that is known before the spawner starts */
	} instance;

	struct language_table languages;
};

/* Reads `file` (NULL: /etc/proctor/proctor.conf if it exists), applies the KEY=VALUE overrides, and reads the
 * language table. Returns memory to free(), or NULL. */
struct config *config_load(const char *file, char *const *overrides, size_t override_count, struct error *err);

/* Fills in the settings that follow from the memory of the host, or of the service's cgroup. */
void config_fit_memory(struct config *config, int64_t bytes);

/* The sealed copy, and the role's read-only view of it. */
int config_export(const struct config *config, struct error *err);
const struct config *config_import(int fd, struct error *err);

/* Writes the path of `name` in the running instance's private directory. */
const char *config_run_path(const struct config *config, const char *name, char path[CONFIG_PATH_SIZE + 64]);

/* In the run directory. A gateway that also runs jobs has both. */
static inline const char *scheduler_socket(const struct config *config)
{
	return config->instance.part == PART_NODE ? "node.sock" : "scheduler.sock";
}

/* How many device nodes `gpus` lists. */
uint32_t config_gpu_count(const struct config *config);
