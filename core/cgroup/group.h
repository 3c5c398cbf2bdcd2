/* One sandbox's cgroup, on v1 or v2. These use the files directly: libcgroup spends about 110 system calls on
 * creating a group, and cannot read keyed counters or kill. */
#pragma once

#include "core/base/buffer.h"
#include "core/config/config.h"

enum controller {
	CONTROLLER_MEMORY,
	CONTROLLER_PIDS,
	CONTROLLER_CPU,
	CONTROLLER_CPUACCT,
	CONTROLLER_FREEZER, /* for sessions only; a v1 host may lack it */
	CONTROLLER_COUNT,
};

/* What every step reads. */
enum counter {
	COUNTER_CPU,
	COUNTER_TASKS,
	COUNTER_MEMORY,
	COUNTER_PEAK,
	COUNTER_KILLS, /* for lack of memory */
	COUNTER_COUNT,
};

/* The instance's own group, beneath which all others are made. */
struct group_parent {
	const struct group_backend *backend;
	int dir_fds[CONTROLLER_COUNT];
	bool repeats[CONTROLLER_COUNT]; /* an earlier controller has the same directory, or this one is missing */
	bool resets_peak;
	unsigned first_number; /* of this generation's groups. During an upgrade, two generations share the parent */
};

enum group_choice {
	GROUPS_OF_OURS = 1,
	GROUPS_OF_OTHERS,
	GROUPS_OF_ALL,
};

struct box_group {
	const struct group_parent *parent;
	char name[32];
	bool freezable;
	int64_t overhead_bytes;         /* not the step's, and so added to its memory limit */
	int counter_fds[COUNTER_COUNT]; /* 0 for one that is opened for each reading */
};

enum group_oom {
	OOM_NONE,
	OOM_OWN_LIMIT,
	OOM_HOST, /* killed because the host, or the service as a whole, ran short */
};

/* Readers return -1 for a value that is not available. */
struct group_backend {
	const char *attach_file, *threads_file;
	struct counter_file {
		enum controller controller;
		const char *name, *key;
	} counters[COUNTER_COUNT];
	int (*limit_memory)(const struct box_group *group, int64_t bytes);
	int (*limit_cpu)(const struct box_group *group, int64_t cpus);
	int64_t (*cpu_us)(const struct box_group *group);
	enum group_oom (*oom)(const struct box_group *group, int64_t limit_bytes);
	int (*freeze)(const struct box_group *group, bool frozen);
	void (*kill)(const struct box_group *group); /* frozen or not */
};

extern const struct group_backend group_v1, group_v2;

int group_parent_open(struct group_parent *parent, const struct config *config, struct error *err);

/* Removes groups beneath the parent, after killing what is in them. */
int group_parent_sweep(const struct group_parent *parent, enum group_choice choice, struct error *err);

struct box_group group_named(const struct group_parent *parent, const char *kind, unsigned number);

/* Fills attach_fds with files to which a process writes "0" to join; -1 where a controller needs none. */
int group_create(const struct box_group *group, int64_t memory_bytes, int64_t tasks, int attach_fds[CONTROLLER_COUNT],
		 struct error *err);

/* Whether the text of /proc/PID/cgroup names this group for every controller. */
bool group_holds(const struct box_group *group, const char *instance_id, const char *proc_cgroup);

/* Kills what is left, waits for it to go and removes the group. Repeatable. */
int group_remove(const struct box_group *group, struct error *err);

/* Keeps the counters open, for a group that serves many steps. On v2 a reset holds only for the file that made it. */
void group_hold_counters(struct box_group *group);
int64_t group_counter(const struct box_group *group, enum counter counter);
int group_reset_peak(const struct box_group *group);

int64_t group_number(const struct box_group *group, enum controller controller, const char *file, const char *key);
int group_write(const struct box_group *group, enum controller controller, const char *file, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* A measure of the group's memory, less the overhead. -1 stays -1. */
int64_t group_programs_share(const struct box_group *group, int64_t bytes);

/* Reads a file of pids. Returns how many fitted. */
size_t group_list(const struct box_group *group, const char *file, pid_t *pids, size_t most);

/* Kills by listing, for kernels without cgroup.kill. */
void group_kill_listed(const struct box_group *group);
