/* The requests and results of the runs that accounts have asked to keep. Whatever takes one away leaves the reason in
 * its record. */
#pragma once

#include "core/base/buffer.h"
#include "store/store.h"

#include <stdint.h>

struct sql;

/* What a record's `keeping` says. */
#define KEEPING_KEPT "kept"
#define KEEPING_PASSED "passed"           /* only failures were asked for */
#define KEEPING_DISABLED "disabled"       /* by the operator */
#define KEEPING_UNSUPPORTED "unsupported" /* it is not the run of one program */
#define KEEPING_LOST "lost"               /* from its start until it is kept, and so after a failure of ours */
#define KEEPING_EVICTED "evicted"
#define KEEPING_EXPIRED "expired"
#define KEEPING_DELETED "deleted"

/* No JSON text has this byte. */
#define KEPT_HOLE "\1"

struct kept_part {
	struct bytes text, digest;
};

struct kept_run {
	struct bytes text; /* JSON, with a hole for each part */
	const struct kept_part *parts;
	size_t part_count;
	int64_t quota_bytes; /* past this, the account's oldest make room */
};

/* For store/ only: within the transaction that marks its record as kept. */
int kept_insert(struct sql *sql, int64_t account, const char *id, const struct kept_run *run, struct error *err);

/* Keeps one whose record is still running. */
int kept_add(struct store *store, int64_t account, const char *id, const struct kept_run *run, struct error *err);

/* Appends the whole text. Returns 1, 0 when the account keeps no such run, or -1. */
int kept_read(struct store *store, int64_t account, const char *id, struct buffer *text, struct error *err);

int kept_count_bytes(struct store *store, int64_t account, int64_t *bytes, struct error *err);

/* Each of the rest returns how many it removed, or -1. */
int kept_delete(struct store *store, int64_t account, const char *id, struct error *err);

/* These remove one small batch, as in retention.h: of an account's up to that id, of those that were kept before that
 * time, and of an account that is past the quota. */
int kept_delete_until(struct store *store, int64_t account, const char *last_id, struct error *err);
int kept_expire(struct store *store, int64_t before_unix_us, struct error *err);
int kept_trim(struct store *store, int64_t quota_bytes, struct error *err);
