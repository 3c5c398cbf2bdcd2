/* The versions of environments. An owner is an account or the operator, and an account sees the operator's under the
 * names that it has not used. Unless they say otherwise, these return 1, 0 when there is no such thing, or -1. */
#pragma once

#include "core/base/buffer.h"
#include "store/store.h"

#include <stdint.h>

#define ENVIRONMENT_NAME_SIZE 256

/* Its texts last only while the callback that gets it runs. */
struct stored_environment {
	int64_t version, owner, size, created_us;
	const char *name, *state, *image;
	struct bytes variables, log, recipe;
	bool usable; /* this version is ready, or another of its name is */
};

typedef void environment_fn(const struct stored_environment *environment, void *context);

/* The version that `viewer`'s jobs get: now, or when `episode` began unless that is NULL. */
int environments_find(struct store *store, int64_t viewer, const char *name, const char *episode, environment_fn *found,
		      void *context, struct error *err);
int environments_get(struct store *store, int64_t version, environment_fn *found, void *context, struct error *err);

/* The latest build under each name that `viewer` sees, by name; or under `name` alone, and then with its log and
 * its recipe. */
int environments_list(struct store *store, int64_t viewer, const char *name, environment_fn *each, void *context,
		      struct error *err);

/* This only hides them; see environments_unused(). */
int environments_retire(struct store *store, int64_t owner, const char *name, struct error *err);

struct environment_draft {
	int64_t owner, quota_bytes; /* a quota of 0 is none */
	const char *name, *image;
	int64_t version; /* environments_begin() gives it */
	int64_t size;    /* of its files */
	struct bytes variables, log, recipe;
};

/* These two fail with EDQUOT where the quota, or the number of an account's environments, would be passed. The second
 * counts the draft's `size` before its files are written, and returns 0 if it has been deleted meanwhile. */
int environments_begin(struct store *store, struct environment_draft *draft, struct error *err);
int environments_reserve(struct store *store, const struct environment_draft *draft, struct error *err);

enum environment_end {
	ENVIRONMENT_READY,
	ENVIRONMENT_FAILED, /* its log stays, and so does a version that was ready */
	ENVIRONMENT_DROPPED,
};

/* Must follow a beginning. Returns 0 if it has been deleted meanwhile. */
int environments_end(struct store *store, const struct environment_draft *draft, enum environment_end end,
		     struct error *err);

/* Retires the builds of dead processes, and appends each retired version that no episode needs, as an int64_t. */
int environments_unused(struct store *store, struct buffer *versions, struct error *err);
int environments_forget(struct store *store, int64_t version, struct error *err);
