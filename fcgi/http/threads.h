/* A worker's threads, each of which serves one request. Work may wait a long time, for a sandbox, for memory or for a
 * result, so it may not take them all: some stay for what manages or stops it, and for other accounts' work. */
#pragma once

#include "fcgi/execution/work.h"

int64_t threads_most(const struct config *config);

/* Refuses the work if it returns false. Otherwise threads_leave() must follow. */
bool threads_enter(struct work *work);
void threads_leave(const struct work *work);
