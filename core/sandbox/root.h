/* A language's read-only root, built once from an allow-list. Each sandbox starts from a copy of it. */
#pragma once

#include "core/config/config.h"

#define SANDBOX_WARM_SHIM "/proctor/warm.so"

/* Returns a descriptor of a mount namespace whose root it is. The caller's own namespace is unchanged. */
int root_build(const struct config *config, const struct language *language, int proc_fd, struct error *err);
