/* Finding the records that pass a filter, block by block and newest first. Sealed spans are read from their columns and
 * the rest from the table, all as of one moment, so an answer is exact however far the index has got. */
#pragma once

#include "store/column.h"
#include "store/executions.h"

#define MOST_CONDITIONS 32

/* A record must have one of the words in that column. */
struct condition {
	const char *column;
	struct dictionary words;
	bool or_none; /* it may have none at all */
};

struct record_filter {
	int64_t account;
	int64_t from_us, to_us; /* of creation, both included */
	struct condition conditions[MOST_CONDITIONS];
	size_t condition_count;
};

struct search;

/* The records of one block that pass, as ascending positions in its columns. There is at least one. */
struct matches {
	struct search *search;
	const uint16_t *positions;
	size_t count;
};

/* Returns whether to go on. */
typedef bool matches_fn(const struct matches *matches, void *context);

int search_each(struct store *store, const struct record_filter *filter, matches_fn *each, void *context,
		struct error *err);

/* Reads one of the block's columns. If that fails, the column is empty and search_each() reports the failure. */
void search_column(const struct matches *matches, const char *name, struct column *column);

/* Adds to `names`, until it holds `most`, the columns of the labels that these records have. */
void search_labels(const struct matches *matches, struct dictionary *names, uint32_t most);

/* Whole records, starting after the id `cursor` (or NULL). */
int search_list(struct store *store, const struct record_filter *filter, const char *cursor, int64_t limit,
		execution_fn *each, void *context, struct error *err);
