/* A bound on the memory that a worker's requests hold together: their bodies, what is made of them, and replies. */
#pragma once

#include "fcgi/http/request.h"

/* Sets what the request holds. Lowering it always succeeds. Raising it may wait until ten seconds after the request
 * arrived, and is false if there is still no room. */
bool budget_hold(struct request *request, size_t bytes);

/* Adds to it, if there is room now. */
bool budget_try_more(struct request *request, size_t bytes);

/* The bound. One request alone may exceed it, so that a small host still takes a body of the largest size. */
size_t budget_bytes(const struct config *config);
