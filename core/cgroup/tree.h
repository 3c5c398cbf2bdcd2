/* The instance's subtree, "proctor-ID", beneath the cgroup that the service was started in. */
#pragma once

#include "core/cgroup/group.h"
#include "core/config/config.h"

/* Fills in config->instance. On v2 it moves the calling process into a leaf. */
int tree_create(struct config *config, struct error *err);

/* The same in a child of the process that created it, and without changing anything. */
int tree_find(struct config *config, struct error *err);

/* Whether tree_create() failed because other processes share the caller's group, or because that lacks a controller. */
bool tree_needs_delegation(const struct error *failure);

int tree_sweep(const struct config *config, enum group_choice choice, struct error *err);

/* Kills and removes whatever is beneath the subtree, then the subtree. */
int tree_remove(const struct config *config, struct error *err);

/* The memory that the host and the groups above the subtree leave to it. */
int64_t tree_memory_bytes(const struct config *config);
