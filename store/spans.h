/* Keeping the index that searches read: cutting each account's records into spans, and sealing each span's columns. */
#pragma once

#include "store/store.h"

#include <stdint.h>

/* Does the next piece of that work, which reads one block at most. A span that has changed only a little is sealed
 * again if it has been stale since before that moment. Returns 0 when nothing is due, or else 1 or -1. */
int spans_advance(struct store *store, int64_t stale_before_unix_us, struct error *err);
