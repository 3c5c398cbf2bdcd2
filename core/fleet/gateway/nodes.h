/* The list of nodes that an operator sees. */
#pragma once

#include "core/fleet/gateway/state.h"

/* Leaves it in the run directory, if it has changed. It is only shown, so a failure waits for the next call. */
void nodes_publish(struct relay *relay);
