/* Counting records by their outcome, in groups: by time, or by the word that they have in a column. */
#pragma once

#include "fcgi/routes/account/filter.h"

/* Of words. The first that come, which are the newest records', are counted in full, and later ones not at all. */
#define MOST_GROUPS 100000
#define MOST_PERIODS 120
#define MOST_LABEL_KEYS 100

/* An outcome is a verdict; or, for a record without one, its status or that it was cancelled. */
#define OUTCOME_COUNT (VERDICT_COUNT + 6)
const char *outcome_name(size_t outcome);

struct counts {
	uint32_t runs, scored, outcomes[OUTCOME_COUNT];
	double score_sum;
};

/* The verdicts that blame the answer. Our own failures, broken tests and cancellations do not. */
uint32_t counts_failed(const struct counts *tally);

/* Starts zeroed, but for `column`. */
struct grouping {
	const char *column; /* NULL for time */

	struct counts totals;
	uint32_t without;         /* records that have no word in the column */
	uint32_t uncounted;       /* those whose word came past MOST_GROUPS */
	struct dictionary labels; /* the names of their labels' columns */

	struct counts *groups;
	size_t count;
	/* Group i has word i + 1. That of a problem is followed by a NUL and its dataset, if it has one. */
	struct dictionary words;
	/* Group i is the period that starts at first_us + i * period_us. */
	int64_t first_us, period_us;
};

#define auto_grouping __attribute__((cleanup(grouping_free)))

int grouping_count(struct store *store, const struct record_filter *filter, struct grouping *grouping,
		   struct error *err);
void grouping_free(struct grouping *grouping);
