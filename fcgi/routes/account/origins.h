/* The setting `allowed_origins`. Each refuses the request if it returns false. */
#pragma once

#include "fcgi/http/request.h"

/* From the body, as words. Their data stays NULL if the body leaves the setting alone. */
bool allowed_origins_read(struct request *request, struct bytes *words);
bool allowed_origins_save(struct work *work, const struct actor *actor, struct bytes words);
bool allowed_origins_put(struct work *work, json_object *reply);
