/* Up to BLOCK_RECORDS of an account's records, read from their table into columns, newest first. For store/ only. */
#pragma once

#include "store/column.h"
#include "store/executions.h"

/* All the ids would double a block's size. This column has that of the last record in each stretch, from which the
 * others are a few steps along the account's index. */
#define COLUMN_LANDMARK "landmark"
#define LANDMARK_STRETCH 64

/* Ids from `start` up to, but without, `end`. */
struct id_range {
	int64_t account;
	char start[EXECUTION_ID_SIZE], end[EXECUTION_ID_SIZE];
};

struct block_facts {
	size_t count;
	int64_t first_us, last_us; /* the earliest and the latest creation */
	bool crowded;              /* its records have more keys of labels than it has columns */
};

struct block {
	struct block_facts facts;
	char last_id[EXECUTION_ID_SIZE]; /* if it is full */
	struct dictionary names;         /* of its columns */

	double created_us[BLOCK_RECORDS], scores[BLOCK_RECORDS];
	struct growing_column *columns; /* by the number of the name */
	bool failed;
};

#define auto_block __attribute__((cleanup(block_free)))

/* Reads the newest records of the range. Even a crowded block has the column `wanted`, unless that is NULL. */
struct block *block_read(struct sql *sql, const struct id_range *range, const char *wanted, struct error *err);

/* Appends a column as it is stored, which is nothing if no record has a word for it. */
void block_encode(const struct block *block, const char *name, struct buffer *out);

/* Sets range->start to where the span before range->end ends, or to "" if there is none. */
int block_find_start(struct sql *sql, struct id_range *range, struct error *err);

void block_free(struct block **block);
