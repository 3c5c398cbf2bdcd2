/* A record, as every route shows it. */
#pragma once

#include "store/executions.h"

/* Appends it to a JSON array. */
execution_fn record_add_view;
