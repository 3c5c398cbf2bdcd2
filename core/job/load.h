/* Asking the scheduler what it is doing. */
#pragma once

#include "core/config/config.h"
#include "core/protocol/load.h"

int service_load(const struct config *config, struct load *load, struct error *err);
