/* A request that changes an account. */
#pragma once

#include "fcgi/http/request.h"

/* Who makes it, for the log of changes. */
struct actor actor_of(const struct request *request);

/* The same for a change that could lock the last admin out, which `?force=true` allows. False if the work is refused.
 */
bool actor_read(struct request *request, struct actor *actor);

/* As work_stored(), but a change that the store declines is refused for that cause. */
bool actor_changed(struct request *request, int status, const struct error *err);
