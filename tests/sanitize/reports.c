/* Linked into the build with sanitizers, to gather their reports from every process in the file REPORTS.
 *
 * Neither stderr nor a log path would do: roles start with an empty environment, and their descendants give up their
 * uid, their descriptors and their view of the disk. A shared mapping survives all of that. */
#include "fcgi/serve/role.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef REPORTS
#define REPORTS "reports"
#endif

static struct reports {
	atomic_size_t used;
	char text[256 * 1024];
} * reports;
static bool is_role;

/* Without the file, the reports still go to stderr and end the process. */
__attribute__((constructor)) static void map_reports(int argc, char **argv)
{
	int fd = open(REPORTS, O_RDWR | O_CLOEXEC);

	is_role = argc > 1 && strcmp(argv[1], ROLE_COMMAND) == 0;
	if (fd < 0)
		return;
	void *mapped = mmap(NULL, sizeof *reports, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	reports = mapped == MAP_FAILED ? NULL : mapped;
	close(fd);
}

/* The spawner leaves some libraries out of its forks. A sanitizer reads them all for a report, and would crash. */
int madvise(void *start, size_t size, int advice)
{
	return advice == MADV_DONTFORK ? 0 : (int)syscall(SYS_madvise, start, size, advice);
}

/* The sanitizers call the functions below by name. */

void __sanitizer_on_print(const char *text)
{
	/* This warning is about every sandbox's jump from init's stack back to its own, which is meant. */
	if (!reports || strstr(text, "ignoring requested __asan_handle_no_return"))
		return;
	size_t size = strlen(text), start = atomic_fetch_add(&reports->used, size);

	if (start + size <= sizeof reports->text)
		memcpy(reports->text + start, text, size);
}

/* A failed allocation is an error that the program handles. The small quarantine keeps forks cheap. */
const char *__asan_default_options(void)
{
	return "allocator_may_return_null=1:quarantine_size_mb=16:handle_abort=1:detect_stack_use_after_return=0";
}

const char *__ubsan_default_options(void)
{
	return "print_stacktrace=1";
}

/* The search for leaks traces its own process, which seccomp or a change of uid forbids. */
int __lsan_is_turned_off(void)
{
	return is_role || prctl(PR_GET_DUMPABLE) != 1;
}
