/* The steps between finding a request's route and running it. Each refuses the request if it returns false. */
#pragma once

#include "fcgi/http/request.h"

bool auth_check(struct request *request);  /* sets the work's caller for the selected route */
bool body_read(struct request *request);   /* sets request->body to an object */
bool notes_admit(struct request *request); /* gives the work its labels and its `keep` */

/* As the request declares it, before the body is read. */
size_t body_size(const struct request *request);
/* Whether reading it may wait for memory. */
bool body_is_large(const struct request *request);
