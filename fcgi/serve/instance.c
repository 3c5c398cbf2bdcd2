#include "fcgi/serve/instance.h"

#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/base/log.h"
#include "core/base/message.h"
#include "core/base/scope.h"
#include "core/cgroup/tree.h"
#include "core/config/folders.h"
#include "core/protocol/spawner.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <sched.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#define PRIVATE_DIR HOST_RUN_DIR "/private"
#define MOST_INSTANCES 1024
#define STATE_DEPTH 8
#define SCRATCH_MARK "throwaway"
#define IN_SCOPE_VARIABLE "PROCTOR_IN_SCOPE"

/* Opens STATE_DIR/data, creating it if need be. Never through a link: whoever owns STATE_DIR could aim one at /etc,
 * and root would hand that over. */
static int open_data_dir(const struct config *config, char path[CONFIG_PATH_SIZE], struct error *err)
{
	char given[CONFIG_PATH_SIZE + 8], real[PATH_MAX];

	snprintf(given, sizeof given, "%s/data", config->state_dir);
	if (io_make_parents(AT_FDCWD, given, 0755) < 0 || (mkdir(given, 0700) < 0 && errno != EEXIST) ||
	    access(given, W_OK) < 0 || !realpath(config->state_dir, real))
		return error_set(err, errno, "use the state directory %.200s (run as root, or give --state-dir)",
				 config->state_dir);
	if (snprintf(path, CONFIG_PATH_SIZE, "%s/data", real) >= CONFIG_PATH_SIZE)
		return error_set(err, ENAMETOOLONG, "use the state directory");
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return fd < 0 ? error_set(err, errno, "open %.200s, which must be a directory and not a link", path) : fd;
}

/* Without an account of its own the service takes a uid that nothing else has, rather than sharing "nobody". */
static int choose_user(struct config *config, struct error *err)
{
	const struct passwd *user = geteuid() == 0 ? getpwnam(*config->user ? config->user : "proctor") : NULL;

	config->instance.uid = user ? user->pw_uid : geteuid() == 0 ? (uid_t)config->uid_base - 1 : geteuid();
	config->instance.gid = user ? user->pw_gid : geteuid() == 0 ? (gid_t)config->uid_base - 1 : getegid();
	if (geteuid() == 0 && *config->user && (!user || user->pw_uid == 0))
		return error_set(err, 0, "user = %s: no such user, or it is root", config->user);
	return 0;
}

/* An operator may have put files there as root, restoring a backup. Links are not followed, and files with a second
 * name are left. So are the environments, which tenants have made. */
static int hand_over(int dir_fd, const struct config *config, int depth)
{
	DIR *dir = fdopendir(openat(dir_fd, ".", O_RDONLY | O_CLOEXEC));
	int status = dir ? 0 : -1;

	for (struct dirent *entry; dir && status == 0 && (entry = readdir(dir));) {
		auto_close int fd = openat(dir_fd, entry->d_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		struct stat st;

		if (strcmp(entry->d_name, "..") == 0 || fstat(fd, &st) < 0 || st.st_uid == config->instance.uid ||
		    (!S_ISDIR(st.st_mode) && st.st_nlink > 1))
			continue;
		status = fchownat(fd, "", config->instance.uid, config->instance.gid, AT_EMPTY_PATH);
		if (status == 0 && S_ISDIR(st.st_mode) && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, FOLDER_ENVIRONMENTS) != 0 && depth > 0)
			status = hand_over(fd, config, depth - 1);
	}
	if (dir)
		closedir(dir);
	return status;
}

static void name_instance(struct config *config, const char *data_dir)
{
	unsigned char hash[crypto_generichash_BYTES_MIN];

	crypto_generichash(hash, sizeof hash, (const unsigned char *)data_dir, strlen(data_dir), NULL, 0);
	sodium_bin2hex(config->instance.id, sizeof config->instance.id, hash, 6);
}

static int open_state(struct instance *instance, struct error *err)
{
	struct config *config = instance->config;
	char *path = config->instance.state_dir;

	if ((instance->lock_fd = open_data_dir(config, path, err)) < 0)
		return -1;
	name_instance(config, path);
	/* A moment's patience, for a predecessor that has just been killed. */
	for (int tries = 0; flock(instance->lock_fd, LOCK_EX | LOCK_NB) < 0; tries++) {
		if (tries == 20)
			return error_set(err, 0, "another `proctor serve` is using %.200s", config->state_dir);
		clock_sleep_us(50 * MS_US);
	}
	if ((mkdirat(instance->lock_fd, "prepared", 0755) < 0 && errno != EEXIST) ||
	    hand_over(instance->lock_fd, config, STATE_DEPTH) < 0)
		return error_set(err, errno, "set up %.200s", path);
	return 0;
}

static int bind_directory(const char *from, const char *to)
{
	auto_close int fd = open(from, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	char source[32];

	snprintf(source, sizeof source, "/proc/self/fd/%d", fd);
	return fd < 0 ? -1 : mount(source, to, NULL, MS_BIND, NULL);
}

/* A tmpfs in our own mount namespace goes away however we die. The state directory is bound into it because the
 * service's user may be unable to walk the path to it. */
static int mount_run_dir(struct config *config, struct error *err)
{
	char options[64];

	/* Root's, and sticky: the spawner builds sandboxes at "root", and must not be led elsewhere by a link. */
	snprintf(options, sizeof options, "mode=1770,size=16m,uid=0,gid=%u", config->instance.gid);
	if (io_make_parents(AT_FDCWD, PRIVATE_DIR "/", 0755) < 0 || unshare(CLONE_NEWNS) < 0 ||
	    mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
	    mount("proctor", PRIVATE_DIR, "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, options) < 0 ||
	    mkdir(PRIVATE_DIR "/root", 0700) < 0 || mkdir(PRIVATE_DIR "/state", 0700) < 0 ||
	    bind_directory(config->instance.state_dir, PRIVATE_DIR "/state") < 0)
		return error_set(err, 0,
				 "namespaces: cannot make mounts (%s). In a container, add --security-opt "
				 "apparmor=unconfined; docs/install.md has the whole command",
				 strerror(errno));
	snprintf(config->instance.run_dir, CONFIG_PATH_SIZE, PRIVATE_DIR);
	snprintf(config->instance.state_dir, CONFIG_PATH_SIZE, PRIVATE_DIR "/state");
	return 0;
}

static bool anyone_can_reach(const char *path)
{
	char above[CONFIG_PATH_SIZE];
	struct stat st;

	memcpy(above, path, sizeof above);
	for (char *slash; (slash = strrchr(above, '/')) && slash > above;) {
		*slash = '\0';
		if (stat(above, &st) < 0 || !(st.st_mode & S_IXOTH))
			return false;
	}
	return true;
}

int instance_act_as_user(struct config *config, struct error *err)
{
	auto_close int fd = open_data_dir(config, config->instance.state_dir, err);
	struct stat st;

	if (fd < 0 || geteuid() != 0)
		return fd < 0 ? -1 : 0;
	if (fstat(fd, &st) < 0)
		return error_set(err, errno, "use %.200s", config->instance.state_dir);
	/* The owner, rather than `user`: the service may be running with a setting that this command was not given. */
	config->instance.uid = st.st_uid;
	config->instance.gid = st.st_gid;
	if ((st.st_uid == 0 || st.st_gid == 0) && choose_user(config, err) < 0)
		return -1;
	uid_t uid = config->instance.uid = st.st_uid ?: config->instance.uid;
	gid_t gid = config->instance.gid;

	if (hand_over(fd, config, STATE_DEPTH) < 0)
		return error_set(err, errno, "give %.200s to uid %u", config->instance.state_dir, uid);
	/* Where mounts are not allowed, the plain path may do after all. */
	if (!anyone_can_reach(config->instance.state_dir))
		mount_run_dir(config, &(struct error){0});
	/* Not dumpable, so that the service cannot reach what this process has open. */
	if (setgroups(0, NULL) < 0 || setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0 ||
	    prctl(PR_SET_DUMPABLE, 0) < 0)
		return error_set(err, errno, "become uid %u", uid);
	return 0;
}

static int claim_uids(struct instance *instance, struct error *err)
{
	struct config *config = instance->config;

	instance->uids_fd = open(HOST_RUN_DIR "/uids.lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	/* The locked bytes are the uids themselves, so instances with different bases cannot overlap either. */
	for (int64_t i = 0; instance->uids_fd >= 0 && i < MOST_INSTANCES; i++) {
		struct flock range = {.l_type = F_WRLCK,
				      .l_start = config->uid_base + i * UIDS_PER_BLOCK,
				      .l_len = (off_t)uid_blocks(config->max_sessions) * UIDS_PER_BLOCK};

		config->instance.first_job_uid = (uid_t)range.l_start;
		if (fcntl(instance->uids_fd, F_OFD_SETLK, &range) == 0)
			return 0;
	}
	return error_set(err, errno, "uids: claim a range in " HOST_RUN_DIR "/uids.lock");
}

void instance_find_program(char path[CONFIG_PATH_SIZE])
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number */
	const char *given = (const char *)getauxval(AT_EXECFN);
	auto_free char *directory = *given == '/' ? NULL : getcwd(NULL, 0);

	snprintf(path, CONFIG_PATH_SIZE, "%s%s%s", directory ?: "", directory ? "/" : "", given);
}

static bool can_restart_in_scope(char **argv)
{
	return argv && !getenv(IN_SCOPE_VARIABLE) && access("/run/systemd/system", F_OK) == 0;
}

/* On cgroup v2 a login shell's group cannot be subdivided. systemd can give us one that can. */
static int restart_in_scope(char **argv, struct error *err)
{
	const char *args[256] = {"systemd-run", "--scope", "--quiet", "--collect", "-p", "Delegate=yes", "--"};
	char self[CONFIG_PATH_SIZE];
	size_t count = 7;

	instance_find_program(self);
	args[count++] = self;
	for (argv++; *argv && count < COUNT(args) - 1; argv++)
		args[count++] = *argv;
	if (!*argv && setenv(IN_SCOPE_VARIABLE, "1", 1) == 0)
		execvp(args[0], (char **)args);
	return error_set(err, *argv ? E2BIG : errno, "start again under systemd-run --scope -p Delegate=yes");
}

static void remove_scratch_state(struct instance *instance)
{
	if (instance->owns_state_dir)
		io_remove_tree(instance->config->state_dir);
	instance->owns_state_dir = false;
}

static int isolate(struct instance *instance, const struct error *cgroup_failure, struct error *problem)
{
	struct config *config = instance->config;
	struct error err;

	if (mount_run_dir(config, problem) < 0 || claim_uids(instance, problem) < 0)
		return -1;
	if (*cgroup_failure->text)
		return error_set(problem, 0,
				 "cgroups: %.200s. Start it in a writable cgroup of its own (systemd-run --scope -p "
				 "Delegate=yes); in a container, see docs/install.md",
				 cgroup_failure->text);
	/* What a killed service left under other uids. The spawner sees to those of its own. */
	if ((instance->is_unswept = tree_sweep(config, GROUPS_OF_OTHERS, &err) < 0))
		log_line("cleanup failed: %s", err.text);
	return 0;
}

static int make_scratch_state(struct instance *instance, struct error *err)
{
	snprintf(instance->config->state_dir, sizeof instance->config->state_dir, "/tmp/proctor-XXXXXX");
	instance->owns_state_dir = mkdtemp(instance->config->state_dir);

	auto_close int fd = instance->owns_state_dir ? open(instance->config->state_dir, O_PATH | O_CLOEXEC) : -1;

	/* An operator's own state directory may have such a name, but never this file. */
	return fd < 0 || io_create_file(fd, SCRATCH_MARK, 0600, bytes_of("")) < 0
		       ? error_set(err, errno, "create a directory in /tmp")
		       : 0;
}

/* They are found only if they lie beside ours. On cgroup v2 they are in a scope, which systemd removes. */
static void remove_groups_of(const struct config *own, const char *data_dir)
{
	auto_free struct config *other = own->instance.cgroup_version == 1 ? malloc(sizeof *other) : NULL;

	if (!other)
		return;
	*other = *own;
	name_instance(other, data_dir);
	for (size_t i = 0; i < COUNT(other->instance.cgroup_dirs); i++) {
		char *directory = other->instance.cgroup_dirs[i];

		if (*directory)
			stpcpy(directory + strlen(directory) - strlen(own->instance.id), other->instance.id);
	}
	tree_remove(other, &(struct error){0});
}

/* What a command with sandboxes of its own leaves when it is killed. `prepared` is made only once the lock is held. */
static void sweep_scratch_states(const struct config *config)
{
	glob_t found = {0};

	glob("/tmp/proctor-??????", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char data_dir[64];
		struct stat st;

		snprintf(data_dir, sizeof data_dir, "%s/data", found.gl_pathv[i]);
		if (lstat(found.gl_pathv[i], &st) < 0 || st.st_mode != (S_IFDIR | 0700) || st.st_uid != 0)
			continue;
		auto_close int fd = open(data_dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

		if (faccessat(fd, "../" SCRATCH_MARK, F_OK, 0) < 0 || faccessat(fd, "prepared", F_OK, 0) < 0 ||
		    flock(fd, LOCK_EX | LOCK_NB) < 0)
			continue;
		remove_groups_of(config, data_dir);
		io_remove_tree(found.gl_pathv[i]);
	}
	globfree(&found);
}

int instance_open(struct instance *instance, struct config *config, bool is_throwaway, char **argv, struct error *err)
{
	struct error cgroup_failure = {0};

	*instance = (struct instance){.config = config, .lock_fd = -1, .uids_fd = -1};
	umask(022);
	bool is_privileged = privileges_check(&config->instance.problem) == 0;

	if (choose_user(config, err) < 0 || (is_throwaway && make_scratch_state(instance, err) < 0) ||
	    open_state(instance, err) < 0)
		return -1;
	if (is_privileged && tree_create(config, &cgroup_failure) < 0 && tree_needs_delegation(&cgroup_failure) &&
	    can_restart_in_scope(argv)) {
		remove_scratch_state(instance);
		return restart_in_scope(argv, err);
	}
	if (is_privileged) {
		sweep_scratch_states(config);
		isolate(instance, &cgroup_failure, &config->instance.problem);
	} else if (geteuid() == 0) {
		mount_run_dir(config, &(struct error){0});
	}
	config_fit_memory(config, tree_memory_bytes(config));
	if (*config->instance.run_dir)
		return 0;
	snprintf(config->instance.run_dir, CONFIG_PATH_SIZE, "/tmp/proctor-XXXXXX");
	instance->owns_temporary_dir = mkdtemp(config->instance.run_dir);
	if (!instance->owns_temporary_dir ||
	    chown(config->instance.run_dir, config->instance.uid, config->instance.gid) < 0)
		return error_set(err, errno, "create a run directory in /tmp");
	return 0;
}

struct instance instance_part_of(struct instance *whole)
{
	close_fd(&whole->lock_fd);
	return (struct instance){whole->config, -1, take_fd(&whole->uids_fd), .is_part = true};
}

int instance_join(struct instance *instance, struct config *config, int lock_fd, struct error *err)
{
	if (privileges_check(err) < 0 || choose_user(config, err) < 0)
		return -1;
	auto_close int fd = open_data_dir(config, config->instance.state_dir, err);
	struct instance joined = {config, -1, -1, .is_part = true};
	struct stat named, held;

	if (fd < 0)
		return -1;
	if (fstat(fd, &named) < 0 || fstat(lock_fd, &held) < 0 || named.st_dev != held.st_dev ||
	    named.st_ino != held.st_ino || named.st_uid != config->instance.uid)
		return error_set(err, 0, "%.200s has been replaced or has another owner, which needs a restart",
				 config->instance.state_dir);
	name_instance(config, config->instance.state_dir);
	if (tree_find(config, err) < 0 || mount_run_dir(config, err) < 0 || claim_uids(&joined, err) < 0)
		return -1;
	config_fit_memory(config, tree_memory_bytes(config));
	*instance = joined;
	return 0;
}

const char *instance_control_path(const struct config *config, char path[INSTANCE_CONTROL_SIZE])
{
	snprintf(path, INSTANCE_CONTROL_SIZE, HOST_RUN_DIR "/upgrade-%s.sock", config->instance.id);
	return path;
}

int instance_connect(struct config *config)
{
	char real[PATH_MAX], data_dir[PATH_MAX + 8], path[INSTANCE_CONTROL_SIZE];

	if (!realpath(config->state_dir, real))
		return -1;
	snprintf(data_dir, sizeof data_dir, "%s/data", real);
	name_instance(config, data_dir);
	return message_connect(instance_control_path(config, path));
}

bool instance_is_running(const char *data_dir)
{
	auto_close int fd = open(data_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

void instance_close(struct instance *instance)
{
	struct error err;

	if ((instance->is_part ? tree_sweep(instance->config, GROUPS_OF_OURS, &err)
			       : tree_remove(instance->config, &err)) < 0)
		log_line("cleanup failed: %s", err.text);
	if (instance->owns_temporary_dir)
		io_remove_tree(instance->config->instance.run_dir);
	remove_scratch_state(instance);
	close_fd(&instance->uids_fd);
	close_fd(&instance->lock_fd);
}
