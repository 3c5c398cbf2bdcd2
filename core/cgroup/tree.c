#include "core/cgroup/tree.h"

#include "core/base/io.h"
#include "core/base/scope.h"
#include "core/cgroup/group.h"

#include <fcntl.h>
#include <libcgroup.h>
#include <stdio.h>
#include <sys/stat.h>

#define SERVICE_LEAF "service"
#define ENABLE "+memory +pids +cpu"
#define DISABLE "-memory -pids -cpu"

static const char *const controller_names[CONTROLLER_COUNT] = {"memory", "pids", "cpu", "cpuacct", "freezer"};

static int library_error(struct error *err, int status, const char *action, const char *controller)
{
	return error_set(err, 0, "%s (%s): %s", action, controller,
			 status == ECGOTHER ? strerror(cgroup_get_last_errno()) : cgroup_strerror(status));
}

/* The group that this process is in. A line of /proc/self/cgroup is "number:controller,...:path". */
static int own_group(const char *controller, int version, char path[CONFIG_PATH_SIZE / 2], struct error *err)
{
	char text[8192], wanted[32], names[256], *rest = text;

	snprintf(wanted, sizeof wanted, ",%s,", version == 2 ? "" : controller);
	io_read_text(AT_FDCWD, "/proc/self/cgroup", text, sizeof text);
	for (char *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		snprintf(names, sizeof names, ",%s,", line ? strsep(&line, ":") : "?");
		if (line && strstr(names, wanted)) {
			snprintf(path, CONFIG_PATH_SIZE / 2, "%s", strcmp(line, "/") == 0 ? "" : line);
			return 0;
		}
	}
	return error_set(err, 0, "this process is in no %s cgroup", controller);
}

static int create_v1(const char *controller, const char *name, struct error *err)
{
	struct cgroup *group = cgroup_new_cgroup(name);
	int status = group && cgroup_add_controller(group, controller) ? cgroup_create_cgroup(group, 1) : ECGFAIL;

	cgroup_free(&group);
	return status ? library_error(err, status, "create the service's cgroup", controller) : 0;
}

static int locate(struct config *config, enum controller index, bool creates, struct error *err)
{
	/* v2 accounts for CPU time, and freezes, without a controller for either. */
	const char *controller =
		controller_names[config->instance.cgroup_version == 2 && index >= CONTROLLER_CPUACCT ? CONTROLLER_CPU
												     : index];
	char own[CONFIG_PATH_SIZE / 2], name[sizeof own + 32], *directory = config->instance.cgroup_dirs[index];
	auto_free char *mount = NULL;
	int status = cgroup_get_subsys_mount_point(controller, &mount);

	if (status)
		return library_error(err, status, "find the controller", controller);
	/* Asked of each controller, since a hybrid host has a v2 mount that lacks them. */
	snprintf(name, sizeof name, "%s/cgroup.controllers", mount);
	int version = access(name, F_OK) == 0 ? 2 : 1;

	if (config->instance.cgroup_version && version != config->instance.cgroup_version)
		return error_set(err, 0, "the memory, pids and cpu controllers are split between cgroup v1 and v2");
	config->instance.cgroup_version = version;
	if (own_group(controller, version, own, err) < 0)
		return -1;
	/* A container may have its own group mounted as the hierarchy's root. */
	snprintf(directory, CONFIG_PATH_SIZE, "%.256s%s", mount, own);
	if (version == 1 && access(directory, F_OK) < 0)
		own[0] = '\0';
	/* On v2 the service has moved into its own leaf by then. */
	for (int levels = version == 2 && !creates ? 2 : 0; levels > 0 && strchr(own, '/'); levels--)
		*strrchr(own, '/') = '\0';
	snprintf(name, sizeof name, "%s/proctor-%s", own, config->instance.id);
	snprintf(directory, CONFIG_PATH_SIZE, "%.256s%s", mount, name);
	if (!creates)
		return access(directory, F_OK) < 0 ? error_set(err, errno, "find %.300s", directory) : 0;
	return version == 1 ? create_v1(controller, name, err) : 0;
}

/* Undoes create_v2(). The true root has no cgroup.type; its controllers are shared, and stay on. */
static void leave_v2(int dir_fd)
{
	if (io_write_text(dir_fd, "../cgroup.procs", "0") < 0 && faccessat(dir_fd, "../cgroup.type", F_OK, 0) == 0) {
		io_write_text(dir_fd, "cgroup.subtree_control", DISABLE);
		io_write_text(dir_fd, "../cgroup.subtree_control", DISABLE);
		io_write_text(dir_fd, "../cgroup.procs", "0");
	}
	unlinkat(dir_fd, SERVICE_LEAF, AT_REMOVEDIR);
}

/* Not through libcgroup, which would write to every ancestor, including those that are not ours. */
static int create_v2(const char *directory, struct error *err)
{
	if (mkdir(directory, 0755) < 0 && errno != EEXIST)
		return error_set(err, errno, "create %s", directory);
	auto_close int fd = open(directory, O_PATH | O_CLOEXEC);

	/* A group that hands controllers down may hold no process itself. */
	if ((mkdirat(fd, SERVICE_LEAF, 0755) < 0 && errno != EEXIST) ||
	    io_write_text(fd, SERVICE_LEAF "/cgroup.procs", "0") < 0 ||
	    io_write_text(fd, "../cgroup.subtree_control", ENABLE) < 0 ||
	    io_write_text(fd, "cgroup.subtree_control", ENABLE) < 0 ||
	    /* The keepers must get a CPU promptly, however many steps spin. */
	    io_write_text(fd, SERVICE_LEAF "/cpu.weight", "1000") < 0) {
		error_set(err, errno, "enable the memory, pids and cpu controllers for %s", directory);
		if (err->code == ENOENT)
			error_wrap(err, "its cgroup was not given all the controllers");
		leave_v2(fd);
		return -1;
	}
	return 0;
}

static int remove_directories(const struct config *config, struct error *err)
{
	int status = 0;

	for (int i = 0; i < CONTROLLER_COUNT; i++)
		if (rmdir(config->instance.cgroup_dirs[i]) < 0 && errno != ENOENT)
			status = error_set(err, errno, "remove %s", config->instance.cgroup_dirs[i]);
	return status;
}

static int locate_all(struct config *config, bool creates, struct error *err)
{
	int status = cgroup_init();

	if (status)
		return library_error(err, status, "find the cgroup file systems", "all");
	for (enum controller i = 0; status == 0 && i < CONTROLLER_FREEZER; i++)
		status = locate(config, i, creates, err);
	if (status == 0 && locate(config, CONTROLLER_FREEZER, creates, &(struct error){0}) < 0)
		config->instance.cgroup_dirs[CONTROLLER_FREEZER][0] = '\0';
	return status;
}

int tree_find(struct config *config, struct error *err)
{
	return locate_all(config, false, err);
}

int tree_create(struct config *config, struct error *err)
{
	int status = locate_all(config, true, err);

	if (status == 0 && config->instance.cgroup_version == 2)
		status = create_v2(config->instance.cgroup_dirs[0], err);
	if (status < 0) {
		remove_directories(config, &(struct error){0});
		config->instance.cgroup_version = 0;
	}
	return status;
}

bool tree_needs_delegation(const struct error *failure)
{
	/* The kernel looks at the controllers first, so a login shell's group can give either. */
	return failure->code == EBUSY || failure->code == ENOENT;
}

int tree_sweep(const struct config *config, enum group_choice choice, struct error *err)
{
	struct group_parent parent;

	if (!config->instance.cgroup_version)
		return 0;
	if (group_parent_open(&parent, config, err) < 0)
		return -1;
	int status = group_parent_sweep(&parent, choice, err);

	for (int i = 0; i < CONTROLLER_COUNT; i++)
		close_fd(&parent.dir_fds[i]);
	return status;
}

int tree_remove(const struct config *config, struct error *err)
{
	int status = tree_sweep(config, GROUPS_OF_ALL, err);
	auto_close int fd =
		config->instance.cgroup_version == 2 ? open(config->instance.cgroup_dirs[0], O_PATH | O_CLOEXEC) : -1;

	if (fd >= 0)
		leave_v2(fd);
	return status < 0 || !config->instance.cgroup_version ? status : remove_directories(config, err);
}

int64_t tree_memory_bytes(const struct config *config)
{
	const char *file = config->instance.cgroup_version == 2 ? "memory.max" : "memory.limit_in_bytes";
	int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	char directory[CONFIG_PATH_SIZE], path[CONFIG_PATH_SIZE + 32], text[32];

	memcpy(directory, config->instance.cgroup_dirs[CONTROLLER_MEMORY], sizeof directory);
	for (char *slash; (slash = strrchr(directory, '/'));) {
		*slash = '\0';
		snprintf(path, sizeof path, "%s/%s", directory, file);
		if (io_read_text(AT_FDCWD, path, text, sizeof text) > 0 && io_keyed_number(text, "") > 0)
			bytes = min64(bytes, io_keyed_number(text, ""));
	}
	return bytes;
}
