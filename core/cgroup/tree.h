/* The instance's subtree, "proctor-ID", beneath the cgroup that the service was started in. */
#pragma once

#include "core/config/config.h"

/* Fills in config->instance. On v2 it moves the calling process into a leaf; err->code is EBUSY when other
 * processes share its group, which therefore cannot be subdivided. */
int tree_create(struct config *config, struct error *err);

/* Kills and removes whatever is beneath the subtree, then the subtree. */
int tree_remove(const struct config *config, struct error *err);

/* The memory that the host and the groups above the subtree leave to it. */
int64_t tree_memory_bytes(const struct config *config);
