#include "core/base/clock.h"
#include "core/base/io.h"
#include "core/sandbox/meter.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static int64_t no_cpu_time(const struct job_group *group)
{
	(void)group;
	return 0;
}

static void set_wait(int task_fd, int64_t waited_us)
{
	char text[64];

	snprintf(text, sizeof text, "0 %lld 1\n", (long long)waited_us * 1000);
	unlinkat(task_fd, "schedstat", 0);
	assert_int_equal(io_create_file(task_fd, "schedstat", 0600, bytes_of(text)), 0);
}

/* A keeper times many steps: a session's calls, or one warm job after another. */
static void a_step_is_credited_only_with_what_its_keeper_waited_meanwhile(void **unused)
{
	static struct meter meter;
	const struct group_backend backend = {.cpu_us = no_cpu_time};
	const struct group_parent parent = {.backend = &backend};
	const struct job_group group = {.parent = &parent};
	char proc[] = "/tmp/proctor-meter-XXXXXX", pid[16];

	(void)unused;
	assert_non_null(mkdtemp(proc));
	snprintf(pid, sizeof pid, "%d", getpid());
	int proc_fd = open(proc, O_PATH);

	assert_int_equal(mkdirat(proc_fd, pid, 0700), 0);
	int task_fd = openat(proc_fd, pid, O_PATH);

	set_wait(task_fd, 5 * SECOND_US);
	assert_int_equal(meter_start(&meter, &group, proc_fd, getpid(), 1), 0);
	set_wait(task_fd, 5 * SECOND_US + 7 * MS_US);
	meter_credit_own_wait(&meter, true);
	unlinkat(task_fd, "schedstat", 0);
	unlinkat(proc_fd, pid, AT_REMOVEDIR);
	rmdir(proc);
	assert_int_equal(meter.credit_us, 7 * MS_US);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_step_is_credited_only_with_what_its_keeper_waited_meanwhile),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
