/* Files that the Makefile embeds in the binary, named by their path in the source tree. */
#pragma once

#include "core/base/buffer.h"

struct asset {
	const char *name;
	struct bytes content; /* followed by a NUL */
};

/* The data is NULL when there is no such asset. */
struct bytes asset_get(const char *name);

/* Walks the assets under `prefix` in name order: pass NULL first, then the previous one. */
const struct asset *asset_next(const char *prefix, const struct asset *previous);
