/* An upgrade, as the new program goes through it. */
#pragma once

#include "core/config/config.h"

/* Writes a line for each setting that only a restart can change. */
void successor_fixed_settings(const struct config *config, char *text, size_t size);

/* Checks that it could serve, takes over when the anchor on `anchor_fd` says so, and is the supervisor from then on.
 * Returns its exit status, or -1. */
int successor_main(struct config *config, int anchor_fd, struct error *err);
