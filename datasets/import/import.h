/* Makes one dataset of the rows of one or more files, which are its parts. Rows are checked and written as they come,
 * to a draft that appears only at the end. With each batch goes a mark, from which a later import goes on.
 *
 *   import_begin(); for each part from at.part { reader_add_part(); } import_publish();
 *
 * A failure's code says whose it is: 0 the files', and otherwise EEXIST, EDQUOT, EBUSY, ENOTSUP for a sandbox or a
 * library that cannot be had, ECANCELED, or another for a fault of ours. */
#pragma once

#include "datasets/import/state.h"

/* Before its store is closed. */
#define auto_import __attribute__((cleanup(import_end)))

int import_begin(struct import *import, struct error *err);
int import_publish(struct import *import, struct error *err);

/* Call after any failure. It drops the draft, unless running again could finish it. */
void import_fail(struct import *import, const struct error *why);
void import_end(struct import *import);

/* As POST datasets/NAME/import replies. */
json_object *import_report(const struct import *import);

/* The rest are for those who read a part. */

struct arrival {
	const char *place; /* such as "line 3" */
	json_object *row;
	struct bytes text; /* of the row */
	bool converted;    /* by a layout, into Proctor's own */
	bool has_blobs;    /* every "$stored" in its cases is our own */
};

/* Each counts one row, and fails for a bad one unless those are skipped. */
int import_row(struct import *import, const struct arrival *arrival, struct error *err);
int import_bad_row(struct import *import, const struct error *why, struct error *err);

bool import_renames_columns(const struct import *import);

/* Whether the released classes take the row as it is. It may change the row. */
bool import_would_take(const struct import *import, const struct record *record);

int import_go_on(struct import *import, struct error *err);
void import_leave_out(struct import *import, struct bytes path);
int import_end_part(struct import *import, struct error *err);
