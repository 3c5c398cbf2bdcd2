/* What a client may ask of a server that has only tools. */
#pragma once

#include "fcgi/routes/mcp/message.h"

/* Whether a message that has not been checked yet could only end work. */
bool methods_stops_work(json_object *message);

/* Returns the result. NULL after an error, for a notification, and for a request that was cancelled. */
json_object *methods_perform(struct message *message);
