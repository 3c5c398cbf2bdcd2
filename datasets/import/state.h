/* An import that is under way. import.h says how one goes. */
#pragma once

#include "datasets/import/records.h"
#include "datasets/import/row.h"
#include "datasets/judge/judge.h"
#include "datasets/storage/writer.h"

#define IMPORT_MOST_LISTED 1000

struct import;

struct import_hooks {
	void *context;
	/* Gives the means to run the converter. It is used on another thread. */
	int (*open_runner)(void *context, struct job *job, struct runner *runner, struct error *err);
	/* Optional. Is called often, and while the converter is silent too. False stops the import. */
	bool (*going_on)(void *context, const struct import *import);
};

struct import {
	/* The caller gives these, and columns.may_drop. */
	const struct config *config;
	struct store *store;               /* NULL only checks the rows */
	const struct account *account;     /* NULL for the operator */
	const char *name, *type;           /* `type` may be NULL, for the name or the rows to decide */
	const char *environment, *command; /* for SWE-bench's rows; each may be NULL or empty */
	const char *renames;               /* "OLD:NEW,...", which the converter applies; likewise */
	struct stored_dataset set;         /* its `source` and `sha256`. The rest is filled in by the end */
	enum draft_mode mode;
	bool skip_bad, resumable;
	int64_t part_count, most_bytes; /* of a part, once unpacked */
	struct row_bounds bounds;
	struct import_hooks hooks;

	struct {
		int64_t part, row; /* the next to be read. Bad rows count */
		int64_t index;     /* of that row, in all the parts */
	} at;
	int permille;          /* of this part */
	const char *part_name; /* or "" */
	bool resumed;
	bool had_already; /* the dataset was made of the same files, so nothing is written */
	int64_t added, replaced, skipped_count;
	json_object *skipped, *left_out; /* arrays of up to IMPORT_MOST_LISTED texts, or NULL */
	struct columns columns;

	struct dataset dataset;
	struct writer writer;
	int64_t committed_us;
};
