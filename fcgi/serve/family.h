/* What the anchor and the supervisors have in common as parents. */
#pragma once

#include "core/base/clock.h"
#include "fcgi/serve/role.h"

#include <signal.h>

#define FAMILY_PAUSE_MS 250
#define LAST_WORDS_US (3 * SECOND_US)

/* Adopts this process's orphaned descendants. Returns a descriptor that is readable when family_tend() has work. */
int family_open(struct error *err);

/* Reaps, and calls `bury` before each child's pid is freed. Returns how many requests to stop have come. */
int family_tend(int signal_fd, void (*bury)(void *context, const siginfo_t *death), void *context);

/* Waits a moment for the last descendants to end. */
void family_close(int signal_fd);

/* Whether a child may be started now. One that keeps dying starts only once in a pause. */
bool family_is_due(int64_t *started_us);
void family_log_restart(enum role role, const siginfo_t *death);

/* The words that go before si_status. */
const char *family_ending(const siginfo_t *death);

/* Becomes the service's user, with root as the saved uid; and root again. Without root these do nothing. */
int family_lower(const struct config *config, struct error *err);
void family_raise(void);

typedef int family_work_fn(const struct config *config, void *data, struct error *err);

/* Calls `work` in a child that has given root up for good, and copies `data` back. It is for reading what the service's
 * user may have written, such as the database. */
int family_delegate(const struct config *config, family_work_fn *work, void *data, size_t size, struct error *err);
