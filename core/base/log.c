#include "core/base/log.h"

#include "core/base/clock.h"
#include "core/base/io.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static const char *log_role = "proctor";

void log_set_role(const char *role)
{
	log_role = role;
}

void log_line(const char *format, ...)
{
	char line[1024], time[CLOCK_TEXT_SIZE];
	int prefix = snprintf(line, sizeof line, "%s %s: ", clock_format(clock_unix_us(), time), log_role);
	va_list args;
	size_t size;

	va_start(args, format);
	vsnprintf(line + prefix, sizeof line - (size_t)prefix, format, args);
	va_end(args);
	/* A client's path or name must not be able to start a line of its own. */
	for (size = 0; line[size]; size++)
		if ((unsigned char)line[size] < ' ' || line[size] == 0x7f)
			line[size] = '?';
	line[size] = '\n';
	/* One write, so that the lines of different processes do not mix. */
	io_write_all(STDERR_FILENO, line, size + 1);
}
