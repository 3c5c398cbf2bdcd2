/* Preloaded into a service, to move its calendar by the microseconds in the file CALENDAR while it runs.
 * The kernel's time namespaces cannot do that: they leave CLOCK_REALTIME alone. */
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#ifndef CALENDAR
#define CALENDAR "calendar"
#endif

static const volatile int64_t *shift_us;

__attribute__((constructor)) static void map_shift(void)
{
	int fd = open(CALENDAR, O_RDONLY | O_CLOEXEC);
	void *mapped = mmap(NULL, sizeof *shift_us, PROT_READ, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		_exit(99);
	shift_us = mapped;
	close(fd);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
	int status = (int)syscall(SYS_clock_gettime, clock, now);

	if (status == 0 && clock == CLOCK_REALTIME && shift_us) {
		int64_t us = now->tv_sec * 1000000 + now->tv_nsec / 1000 + *shift_us;

		*now = (struct timespec){us / 1000000, us % 1000000 * 1000};
	}
	return status;
}

/* SQLite's 'now'. */
int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
	struct timespec exact;
	int status = clock_gettime(CLOCK_REALTIME, &exact);

	(void)zone;
	*now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
	return status;
}
