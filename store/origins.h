/* The origins of the web pages that may call with an account's keys. Letter case does not matter. */
#pragma once

#include "core/base/buffer.h"
#include "store/changes.h"

#include <stdint.h>

enum origin_listing {
	ORIGIN_NO_LIST,
	ORIGIN_UNLISTED,
	ORIGIN_LISTED,
};

/* Returns an enum origin_listing, or -1. */
int origins_find(struct store *store, int64_t account, const char *origin, struct error *err);
/* Returns 1 if any account that is not disabled lists it, 0 if none does, or -1. */
int origins_find_anywhere(struct store *store, const char *origin, struct error *err);

/* These take and give the list as words, separated by blanks. */
int origins_list(struct store *store, int64_t account, struct buffer *words, struct error *err);
int origins_replace(struct store *store, const struct actor *actor, int64_t account, struct bytes words,
		    struct error *err);
