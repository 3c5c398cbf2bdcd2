#include "core/base/clock.h"

#include "core/base/scope.h"

#include <limits.h>
#include <time.h>

static int64_t read_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND_US + now.tv_nsec / 1000;
}

int64_t clock_now_us(void)
{
	return read_us(CLOCK_MONOTONIC);
}

int64_t clock_unix_us(void)
{
	return read_us(CLOCK_REALTIME);
}

int64_t clock_thread_cpu_us(void)
{
	return read_us(CLOCK_THREAD_CPUTIME_ID);
}

void clock_sleep_us(int64_t duration_us)
{
	struct timespec left = {duration_us / SECOND_US, duration_us % SECOND_US * 1000};

	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		;
}

int clock_poll_ms(int64_t deadline_us)
{
	return (int)min64(INT_MAX, (max64(0, deadline_us - clock_now_us()) + MS_US - 1) / MS_US);
}

const char *clock_format(int64_t unix_us, char text[CLOCK_TEXT_SIZE])
{
	time_t seconds = unix_us / SECOND_US;
	struct tm parts;

	strftime(text, CLOCK_TEXT_SIZE, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &parts));
	return text;
}
