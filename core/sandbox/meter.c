#include "core/sandbox/meter.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/scope.h"

#include <stdio.h>

/* Under gVisor one system call passes through several tasks in turn, so their waits are rarely for each other. This
 * many times the CPU time is the most that gets the benefit of that doubt, and so the most sleep that a program can
 * hide. */
#define RELAY_TASKS 4

/* What the tasks did since the last sample. */
struct interval {
	int64_t ran_us, waited_us;
	int64_t longest_us; /* the most that one task ran and waited */
};

static bool read_times(const struct meter *meter, pid_t tid, struct task_times *times)
{
	char name[32], text[96], *rest;

	snprintf(name, sizeof name, "%d/schedstat", tid);
	if (io_read_text(meter->proc_fd, name, text, sizeof text) <= 0)
		return false;
	times->tid = tid;
	times->ran_us = strtoll(text, &rest, 10) / 1000;
	times->waited_us = strtoll(rest, NULL, 10) / 1000;
	return true;
}

static bool any_runnable(const struct meter *meter, const pid_t *tids, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char name[32], text[128];

		snprintf(name, sizeof name, "%d/stat", tids[i]);
		io_read_text(meter->proc_fd, name, text, sizeof text);
		/* The task chooses its name, so find the state from the right. */
		const char *state = strrchr(text, ')');

		if (state && strncmp(state, ") R", 3) == 0)
			return true;
	}
	return false;
}

static struct interval update_tasks(struct meter *meter, const pid_t *tids, size_t count, int64_t cpu_us)
{
	struct task_times current[METER_TASKS];
	struct interval interval = {0};
	int64_t doubtful_us = 0;
	size_t found = 0;

	for (size_t i = 0; i < count; i++) {
		struct task_times before = {0}, *now = &current[found];

		if (!read_times(meter, tids[i], now))
			continue;
		found++;
		for (size_t j = 0; j < meter->task_count; j++)
			if (meter->tasks[j].tid == tids[i])
				before = meter->tasks[j];
		int64_t ran_us = max64(0, now->ran_us - before.ran_us),
			waited_us = max64(0, now->waited_us - before.waited_us);

		interval.ran_us += ran_us;
		/* It may have been waiting for the job's other tasks for as long as they ran. */
		int64_t own_us = min64(waited_us, max64(0, cpu_us - ran_us));

		doubtful_us += own_us;
		interval.waited_us += waited_us - own_us;
		interval.longest_us = max64(interval.longest_us, before.tid ? ran_us + waited_us : 0);
	}
	if (!meter->program)
		interval.waited_us += min64(doubtful_us, RELAY_TASKS * cpu_us);
	memcpy(meter->tasks, current, found * sizeof current[0]);
	meter->task_count = found;
	return interval;
}

/* Most jobs have one task, which is known without a list. */
static size_t list_tasks(const struct meter *meter, bool program_only, pid_t tids[METER_TASKS])
{
	const struct job_group *group = meter->group;

	tids[0] = meter->program;
	if (meter->program && (program_only || group_number(group, CONTROLLER_PIDS, "pids.current", "") <= 1))
		return 1;
	return group_list(group, group->parent->backend->threads_file, tids, METER_TASKS);
}

int meter_start(struct meter *meter, const struct job_group *group, int proc_fd, pid_t program, int64_t cpus)
{
	pid_t tids[METER_TASKS];

	memset(meter, 0, offsetof(struct meter, tasks));
	meter->group = group;
	meter->proc_fd = proc_fd;
	meter->program = program;
	meter->cpus = cpus;
	update_tasks(meter, tids, list_tasks(meter, true, tids), 0);
	/* What the keeper waited during earlier steps is no credit to this one. */
	meter_credit_own_wait(meter, false);
	meter->group_start_us = group->parent->backend->cpu_us(group);
	meter->sampled_us = clock_now_us();
	return meter->group_start_us < 0 || !meter->task_count ? -1 : 0;
}

/* Tasks that came and went between two samples left only their CPU time. Assume they waited as the others did. */
static int64_t unseen_wait_us(struct meter *meter, const struct interval *interval, int64_t cpu_us)
{
	meter->seen_ran_us = meter->seen_ran_us * 3 / 4 + interval->ran_us;
	meter->seen_waited_us = meter->seen_waited_us * 3 / 4 + interval->waited_us;
	return max64(0, cpu_us - interval->ran_us) * meter->seen_waited_us / max64(1, meter->seen_ran_us);
}

int meter_sample(struct meter *meter, int64_t now_us, bool ended)
{
	const struct job_group *group = meter->group;
	int64_t total_us = group->parent->backend->cpu_us(group);
	pid_t tids[METER_TASKS];

	if (total_us < 0)
		return -1;
	size_t count = list_tasks(meter, ended, tids);
	int64_t cpu_us = total_us - meter->group_start_us - meter->cpu_us,
		wall_us = max64(0, now_us - meter->sampled_us);
	bool runnable = !ended && any_runnable(meter, tids, count);

	/* The kernel reports a wait only when it is over, so there is nothing to learn until the task has run. */
	if (runnable && cpu_us == 0) {
		meter->busy = true;
		return 0;
	}
	struct interval interval = update_tasks(meter, tids, count, cpu_us);
	int64_t idle_us = max64(0, wall_us - cpu_us / meter->cpus);
	int64_t waited_us = min64(idle_us, interval.waited_us + unseen_wait_us(meter, &interval, cpu_us));

	/* One task's times can exceed the interval only by a wait that began before it. */
	int64_t refund_us = min64(meter->unsure_us, max64(0, interval.longest_us - wall_us));

	meter->slept_us -= refund_us;
	meter->cpu_us += cpu_us;
	meter->waited_us += waited_us;
	meter->slept_us += idle_us - waited_us;
	/* A wait that has now been reported may be hiding an equal part of the one in progress, so the doubt carries
	 * over. The task has run since the last sample, which bounds it. */
	meter->unsure_us = runnable ? min64(idle_us, meter->unsure_us - refund_us + idle_us - waited_us) : 0;
	meter->busy = runnable || idle_us - waited_us < wall_us / 2;
	meter->sampled_us = now_us;
	return 0;
}

void meter_credit_own_wait(struct meter *meter, bool was_needed)
{
	struct task_times own;

	if (!read_times(meter, getpid(), &own))
		return;
	if (was_needed)
		meter_credit(meter, own.waited_us - meter->own_waited_us);
	meter->own_waited_us = own.waited_us;
}

void meter_credit(struct meter *meter, int64_t waited_us)
{
	meter->credit_us += max64(0, min64(waited_us, 60 * SECOND_US));
}

int64_t meter_time_us(const struct meter *meter)
{
	return meter->cpu_us / meter->cpus + max64(0, meter->slept_us - meter->unsure_us - meter->credit_us);
}
