/* What the routes under datasets/ share. */
#pragma once

#include "fcgi/http/request.h"

/* The reply of GET datasets; or, with NULL for the account, what the operator has, and where it came from. */
json_object *datasets_describe(const struct config *config, struct store *store, const struct account *account,
			       struct error *err);

/* The dataset's name and the problem's id that the request's address gives. False if it has been refused. */
bool datasets_read_address(struct request *request, struct bytes *name, struct bytes *key);
