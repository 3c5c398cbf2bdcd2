/* A time as a query gives it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the text names: a whole day, minute or second, or a part of a second. Both ends are included. */
struct moment {
	int64_t first_us, last_us;
};

/* Takes 2026-06-25, or an RFC 3339 time. Its seconds may be left out, and so may its zone, which is then UTC. A space
 * may stand for the T, and for the + that a query string turns into one. */
bool moment_read(const char *text, struct moment *moment);
