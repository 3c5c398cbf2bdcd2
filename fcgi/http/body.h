/* Reading a request's JSON body, within the budget of budget.h. */
#pragma once

#include "fcgi/http/request.h"

/* Sets request->body to an object, or answers and returns false. */
bool body_read(struct request *request);

/* What a body of the largest size can need. */
size_t body_most_bytes(const struct config *config);

/* Also gives back all that the request holds of the budget. */
void body_release(struct request *request);
