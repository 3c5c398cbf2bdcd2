/* Reading a request's JSON body, within a bound on what all of a process's requests hold together. */
#pragma once

#include "fcgi/http/request.h"

/* Sets request->body to an object, or answers and returns false. */
bool body_read(struct request *request);
void body_release(struct request *request);
