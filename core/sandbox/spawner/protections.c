#include "core/sandbox/spawner/protections.h"

#include "core/base/io.h"
#include "core/base/scope.h"
#include "core/sandbox/box/gvisor_launcher.h"
#include "core/sandbox/child/confine.h"
#include "core/sandbox/child/mount_api.h"
#include "core/sandbox/host/filter.h"

#include <grp.h>
#include <link.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

static int check_kernel(struct host *host, struct error *err)
{
	char text[96];

	host->proc_fd = open("/proc", O_PATH | O_CLOEXEC);
	if (mount_setattr(-1, "", 0, NULL, 0) < 0 && errno == ENOSYS)
		return error_set(err, errno, "mount_setattr");
	if (io_read_text(host->proc_fd, "self/schedstat", text, sizeof text) <= 0)
		return error_set(err, errno, "read /proc/self/schedstat");
	return 0;
}

/* The root processes need no network either, and init stays in this one. */
static int leave_network(struct host *host, struct error *err)
{
	(void)host;
	return unshare(CLONE_NEWNET | CLONE_NEWIPC) < 0 ? error_set(err, errno, "unshare") : 0;
}

static int open_cgroups(struct host *host, struct error *err)
{
	return group_parent_open(&host->groups, host->config, err) < 0
		       ? -1
		       : group_parent_sweep(&host->groups, GROUPS_OF_OURS, err);
}

/* With no limit the main stack can grow until the memory limit, while glibc gives threads 2 MiB. Any finite limit
 * would become every thread's size too. */
static int unlimit_stack(struct host *host, struct error *err)
{
	(void)host;
	return setrlimit(RLIMIT_STACK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) < 0
		       ? error_set(err, errno, "setrlimit")
		       : 0;
}

/* The bounding set limits only what exec can grant, so the spawner keeps the capabilities that it has. */
static int limit_descendants(struct host *host, struct error *err)
{
	(void)host;
	umask(022);
	if (confine_empty_bounding_set() < 0)
		return error_set(err, errno, "empty the bounding set");
	return setgroups(0, NULL) < 0 ? error_set(err, errno, "setgroups") : 0;
}

static int install_filter(struct host *host, struct error *err)
{
	char status[4096];

	if (filter_install(&host->filter, &host->trapping_filter, err) < 0)
		return -1;
	host->reuses = host->config->reuse_sandboxes && host->trapping_filter.length;
	io_read_text(host->proc_fd, "self/status", status, sizeof status);
	host->filter_count = io_keyed_number(status, "Seccomp_filters:");
	return host->filter_count > 0 ? 0 : error_set(err, 0, "the kernel shows no filter");
}

static const struct {
	const char *name, *fix;
	int (*enable)(struct host *host, struct error *err);
} protections[] = {
	{"kernel", "Use Linux 5.12 or later, built with CONFIG_SCHED_INFO", check_kernel},
	{"namespaces", "Run as root with CAP_SYS_ADMIN; in a container, see docs/install.md", leave_network},
	{"cgroups", "Give the service a writable cgroup, and end any process stuck in it", open_cgroups},
	{"stack", "Raise the hard limit (ulimit -Hs unlimited, or LimitSTACK=infinity)", unlimit_stack},
	{"capabilities", "Run as root with CAP_SETPCAP, CAP_SETUID and CAP_SETGID", limit_descendants},
	{"gVisor", "Allow the service more processes, or leave the setting runsc empty", gvisor_launcher_start},
	{"seccomp", "Use a kernel built with CONFIG_SECCOMP_FILTER", install_filter},
};

/* Every mapping is copied by each fork and torn down by each exit, and no descendant calls these libraries. */
static int leave_out_of_forks(struct dl_phdr_info *library, size_t size, void *context)
{
	static const char *const unused[] = {"/libfcgi.",   "/libjson-c.", "/libsqlite3.", "/libseccomp.",
					     "/libcgroup.", "/libinih.",   "/libz.",       "/libm."};
	uintptr_t end = 0;

	(void)size, (void)context;
	for (const ElfW(Phdr) *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++)
		if (part->p_type == PT_LOAD)
			end = part->p_vaddr + part->p_memsz;
	for (size_t i = 0; i < COUNT(unused); i++)
		if (strstr(library->dlpi_name, unused[i]))
			madvise((void *)library->dlpi_addr, end, MADV_DONTFORK);
	return 0;
}

int protections_enable(struct host *host, const struct config *config, struct error *err)
{
	struct error cause;

	*host = (struct host){.config = config, .spawner = getpid(), .gvisor_launcher_fd = -1};
	if (*config->instance.problem.text) {
		*err = config->instance.problem;
		return -1;
	}
	for (size_t i = 0; i < COUNT(protections); i++)
		if (protections[i].enable(host, &cause) < 0)
			return error_set(err, 0, "%s: %s. %s", protections[i].name, cause.text, protections[i].fix);
	return dl_iterate_phdr(leave_out_of_forks, NULL);
}
