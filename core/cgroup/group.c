#include "core/cgroup/group.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/scope.h"
#include "core/protocol/spawner.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define REMOVE_WAIT_US (10 * SECOND_US)
#define FILE_PATH_SIZE 96

static const char *file_path(const struct box_group *group, const char *file, char path[FILE_PATH_SIZE])
{
	snprintf(path, FILE_PATH_SIZE, "%s/%s", group->name, file);
	return path;
}

int64_t group_number(const struct box_group *group, enum controller controller, const char *file, const char *key)
{
	char path[FILE_PATH_SIZE], text[512];
	ssize_t size =
		io_read_text(group->parent->dir_fds[controller], file_path(group, file, path), text, sizeof text);

	return size <= 0 ? -1 : io_keyed_number(text, key);
}

void group_hold_counters(struct box_group *group)
{
	char path[FILE_PATH_SIZE];

	for (int i = 0; i < COUNTER_COUNT; i++) {
		const struct counter_file *file = &group->parent->backend->counters[i];
		int mode = i == COUNTER_PEAK && group->parent->resets_peak ? O_RDWR : O_RDONLY;

		group->counter_fds[i] = (int)max64(0, openat(group->parent->dir_fds[file->controller],
							     file_path(group, file->name, path), mode | O_CLOEXEC));
	}
}

int64_t group_counter(const struct box_group *group, enum counter counter)
{
	const struct counter_file *file = &group->parent->backend->counters[counter];
	char text[512];

	if (!group->counter_fds[counter])
		return group_number(group, file->controller, file->name, file->key);
	ssize_t size = pread(group->counter_fds[counter], text, sizeof text - 1, 0);

	if (size <= 0)
		return -1;
	text[size] = '\0';
	return io_keyed_number(text, file->key);
}

int group_reset_peak(const struct box_group *group)
{
	if (group->counter_fds[COUNTER_PEAK])
		return pwrite(group->counter_fds[COUNTER_PEAK], "0", 1, 0) == 1 ? 0 : -1;
	return group_write(group, CONTROLLER_MEMORY, group->parent->backend->counters[COUNTER_PEAK].name, "0");
}

int group_write(const struct box_group *group, enum controller controller, const char *file, const char *format, ...)
{
	char path[FILE_PATH_SIZE], text[64];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	return io_write_text(group->parent->dir_fds[controller], file_path(group, file, path), text);
}

int64_t group_programs_share(const struct box_group *group, int64_t bytes)
{
	return bytes < 0 ? bytes : max64(0, bytes - group->overhead_bytes);
}

size_t group_list(const struct box_group *group, const char *file, pid_t *pids, size_t most)
{
	char path[FILE_PATH_SIZE];
	auto_close int fd =
		openat(group->parent->dir_fds[CONTROLLER_PIDS], file_path(group, file, path), O_RDONLY | O_CLOEXEC);
	auto_buffer struct buffer text = {0};
	struct bytes word;
	size_t count = 0;

	if (fd < 0 || io_read_all(fd, MIB, &text) < 0)
		return 0;
	for (struct bytes rest = buffer_bytes(&text); count < most && bytes_next_word(&rest, &word);)
		pids[count++] = (pid_t)strtol(word.data, NULL, 10);
	return count;
}

/* A listed pid may belong to a stranger by the time it is used. One that is still listed after its pidfd was
 * opened cannot. */
void group_kill_listed(const struct box_group *group)
{
	pid_t before[256], after[COUNT(before)];
	int pidfds[COUNT(before)];
	size_t count = group_list(group, "cgroup.procs", before, COUNT(before));

	for (size_t i = 0; i < count; i++)
		pidfds[i] = (int)syscall(SYS_pidfd_open, before[i], 0);
	size_t still = group_list(group, "cgroup.procs", after, COUNT(after));

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < still; j++)
			if (after[j] == before[i])
				syscall(SYS_pidfd_send_signal, pidfds[i], SIGKILL, NULL, 0);
		close_fd(&pidfds[i]);
	}
}

int group_parent_open(struct group_parent *parent, const struct config *config, struct error *err)
{
	struct stat peak;

	*parent = (struct group_parent){.backend = config->instance.cgroup_version == 2 ? &group_v2 : &group_v1,
					.first_number = config->instance.first_job_uid};
	for (int i = 0; i < CONTROLLER_COUNT; i++) {
		const char *path = config->instance.cgroup_dirs[i];

		for (int earlier = 0; earlier < i; earlier++)
			parent->repeats[i] |= strcmp(path, config->instance.cgroup_dirs[earlier]) == 0;
		parent->repeats[i] |= !*path;
		parent->dir_fds[i] = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (parent->dir_fds[i] < 0 && *path)
			return error_set(err, errno, "open the cgroup %s", path);
	}
	parent->resets_peak = fstatat(parent->dir_fds[CONTROLLER_MEMORY], parent->backend->counters[COUNTER_PEAK].name,
				      &peak, 0) == 0 &&
			      (peak.st_mode & S_IWUSR);
	return 0;
}

/* Sandboxes' groups are "kind-number"; on v2 the service's own leaf is here too. */
static bool is_chosen(const struct group_parent *parent, const char *name, enum group_choice choice)
{
	const char *dash = strchr(name, '-');
	bool is_ours = dash && strtoul(dash + 1, NULL, 10) - parent->first_number < UIDS_PER_BLOCK;

	return dash && (choice & (is_ours ? GROUPS_OF_OURS : GROUPS_OF_OTHERS));
}

int group_parent_sweep(const struct group_parent *parent, enum group_choice choice, struct error *err)
{
	int status = 0;

	/* A group that will not go would be waited for again in every hierarchy. */
	for (int i = 0; status == 0 && i < CONTROLLER_COUNT; i++) {
		if (parent->repeats[i])
			continue;
		DIR *dir = fdopendir(openat(parent->dir_fds[i], ".", O_RDONLY | O_CLOEXEC));

		if (!dir)
			return error_set(err, errno, "list the service's cgroups");
		for (struct dirent *entry; (entry = readdir(dir));) {
			struct box_group group = {.parent = parent};

			snprintf(group.name, sizeof group.name, "%.31s", entry->d_name);
			if (entry->d_type == DT_DIR && is_chosen(parent, group.name, choice) &&
			    group_remove(&group, err) < 0)
				status = -1;
		}
		closedir(dir);
	}
	return status;
}

struct box_group group_named(const struct group_parent *parent, const char *kind, unsigned number)
{
	struct box_group group = {.parent = parent};

	snprintf(group.name, sizeof group.name, "%s-%u", kind, parent->first_number + number);
	return group;
}

static bool needs_directory(const struct box_group *group, int controller)
{
	return !group->parent->repeats[controller] && (controller != CONTROLLER_FREEZER || group->freezable);
}

int group_create(const struct box_group *group, int64_t memory_bytes, int64_t tasks, int attach_fds[CONTROLLER_COUNT],
		 struct error *err)
{
	const struct group_parent *parent = group->parent;
	char path[FILE_PATH_SIZE];

	file_path(group, parent->backend->attach_file, path);
	if (group->freezable && parent->dir_fds[CONTROLLER_FREEZER] < 0)
		return error_set(err, 0, "sessions need the freezer cgroup, which this host has not mounted");
	for (int i = 0; i < CONTROLLER_COUNT; i++)
		if (needs_directory(group, i) &&
		    (mkdirat(parent->dir_fds[i], group->name, 0755) < 0 ||
		     (attach_fds[i] = openat(parent->dir_fds[i], path, O_WRONLY | O_CLOEXEC)) < 0))
			return error_set(err, errno, "create the cgroup %s", group->name);
	if (parent->backend->limit_memory(group, memory_bytes) < 0 ||
	    group_write(group, CONTROLLER_PIDS, "pids.max", "%lld", (long long)tasks) < 0)
		return error_set(err, errno, "set the limits of the cgroup %s", group->name);
	return 0;
}

bool group_holds(const struct box_group *group, const char *instance_id, const char *proc_cgroup)
{
	char ending[96];
	int missing = 0;

	snprintf(ending, sizeof ending, "/proctor-%s/%s\n", instance_id, group->name);
	for (int i = 0; i < CONTROLLER_COUNT; i++)
		missing += needs_directory(group, i);
	for (const char *at = proc_cgroup; (at = strstr(at, ending)); at++)
		missing--;
	return missing == 0;
}

int group_remove(const struct box_group *group, struct error *err)
{
	const struct group_parent *parent = group->parent;
	int64_t deadline_us = clock_now_us() + REMOVE_WAIT_US, pause_us = 100;

	for (int i = 0; i < CONTROLLER_COUNT; i++)
		while (!parent->repeats[i] && unlinkat(parent->dir_fds[i], group->name, AT_REMOVEDIR) < 0 &&
		       errno != ENOENT) {
			if (errno != EBUSY || clock_now_us() > deadline_us)
				return error_set(err, errno, "remove the cgroup %s", group->name);
			parent->backend->kill(group);
			clock_sleep_us(pause_us);
			pause_us = min64(2 * pause_us, 50 * MS_US);
		}
	return 0;
}
