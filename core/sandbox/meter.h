/* A program's clock: the CPU time of all its tasks, plus the time in which none of them wanted a CPU. Waiting for
 * a CPU that others hold is not counted, and tasks that compete with each other gain nothing by it. */
#pragma once

#include "core/cgroup/group.h"

#define METER_TASKS 512

struct task_times {
	pid_t tid;
	int64_t ran_us, waited_us;
};

struct meter {
	const struct job_group *group;
	int proc_fd;
	pid_t program; /* 0 under gVisor, whose tasks all work for the program */
	int64_t cpus;

	int64_t cpu_us, slept_us, waited_us, credit_us, own_waited_us;
	int64_t unsure_us; /* counted as sleep, but perhaps a wait that the kernel has yet to report */
	bool busy;

	int64_t sampled_us, group_start_us;
	int64_t seen_ran_us, seen_waited_us;
	size_t task_count;
	struct task_times tasks[METER_TASKS];
};

/* Call while the program is still held. These return -1 if the group's counters cannot be read. */
int meter_start(struct meter *meter, const struct job_group *group, int proc_fd, pid_t program, int64_t cpus);
int meter_sample(struct meter *meter, int64_t now_us, bool ended);

/* Gives back, if the program depended on the calling process, the time that this has waited for a CPU since the
 * last call. */
void meter_credit_own_wait(struct meter *meter, bool was_needed);

/* Gives back time that is, or is about to be, counted as sleep. */
void meter_credit(struct meter *meter, int64_t waited_us);

int64_t meter_time_us(const struct meter *meter);
