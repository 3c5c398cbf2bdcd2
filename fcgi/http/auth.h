#pragma once

#include "fcgi/http/request.h"

/* Sets request->caller for the selected route, or answers 401 or 403 and returns false. */
bool auth_check(struct request *request);
