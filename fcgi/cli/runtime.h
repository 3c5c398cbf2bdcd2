/* `proctor runtime list` and `proctor runtime install`. */
#pragma once

#include "core/config/config.h"

/* Prints each language's state, version and libraries. Needs a running engine. Returns how many are installed but
 * broken: one that is missing is the operator's choice. */
int runtime_report(const struct config *config);
