#include "fcgi/routes/account/grouping.h"

#include "core/base/clock.h"

#define CANCELLED (OUTCOME_COUNT - 1)
#define NO_OUTCOME UINT8_MAX
#define DAY ((int64_t)86400)
/* Periods count from a Monday before any record, so that weeks start on one. */
#define ORIGIN_US (-3 * SECOND_US * DAY)

/* Each is a multiple of the one before, so that periods can be joined when the records turn out to reach further. */
static const int64_t period_seconds[] = {1,        5,        15,  60,      300,      900,      3600,
					 3 * 3600, 6 * 3600, DAY, 7 * DAY, 28 * DAY, 364 * DAY};

const char *outcome_name(size_t outcome)
{
	return filter_verdict(outcome) ?: filter_status(outcome - VERDICT_COUNT) ?: reason_name(REASON_CANCELLED);
}

uint32_t counts_failed(const struct counts *tally)
{
	static const enum verdict failures[] = {VERDICT_WRONG_ANSWER, VERDICT_RUNTIME_ERROR, VERDICT_TIMEOUT,
						VERDICT_MEMORY_LIMIT, VERDICT_OUTPUT_LIMIT,  VERDICT_COMPILE_ERROR,
						VERDICT_NO_CODE,      VERDICT_PATCH_ERROR};
	uint32_t failed = 0;

	for (size_t i = 0; i < COUNT(failures); i++)
		failed += tally->outcomes[failures[i]];
	return failed;
}

static void join(struct counts *to, const struct counts *from)
{
	to->runs += from->runs;
	to->scored += from->scored;
	to->score_sum += from->score_sum;
	for (size_t i = 0; i < OUTCOME_COUNT; i++)
		to->outcomes[i] += from->outcomes[i];
}

struct counting {
	struct grouping *grouping;
	struct counts without, uncounted;
	size_t period; /* of period_seconds */
	bool failed;

	/* For the block at hand. The arrays have an element for each match. */
	struct column column, second;
	uint8_t outcomes[BLOCK_RECORDS];
	struct counts *tallies[BLOCK_RECORDS];
	/* The words of the groups that it has, laid out as in a dictionary, and their numbers in the grouping. */
	struct buffer text;
	uint32_t ends[BLOCK_RECORDS], numbers[BLOCK_RECORDS];
};

/* Gives each match that has no outcome yet the one, from `first` up to `end`, that is its word in the column.
 * Returns whether any still has none. */
static bool refine(struct counting *counting, const struct matches *matches, const char *name, size_t first, size_t end)
{
	const struct column *column = &counting->column;
	uint8_t by_code[BLOCK_RECORDS + 1];
	bool left = false;

	search_column(matches, name, &counting->column);
	memset(by_code, NO_OUTCOME, column->word_count + 1);
	for (uint32_t code = 1; code <= column->word_count; code++)
		for (size_t outcome = first; outcome < end; outcome++)
			if (text_is(column_word(column, code), outcome_name(outcome)))
				by_code[code] = (uint8_t)outcome;
	for (size_t i = 0; i < matches->count; i++) {
		if (counting->outcomes[i] == NO_OUTCOME)
			counting->outcomes[i] = by_code[column->codes[matches->positions[i]]];
		left |= counting->outcomes[i] == NO_OUTCOME;
	}
	return left;
}

static void find_outcomes(struct counting *counting, const struct matches *matches)
{
	memset(counting->outcomes, NO_OUTCOME, matches->count);
	if (refine(counting, matches, "verdict", 0, VERDICT_COUNT) &&
	    refine(counting, matches, "reason", CANCELLED, OUTCOME_COUNT))
		refine(counting, matches, "status", VERDICT_COUNT, CANCELLED);
}

static int64_t period_start(const struct grouping *grouping, int64_t unix_us)
{
	return unix_us - (unix_us - ORIGIN_US) % grouping->period_us;
}

/* Makes the periods reach from first_us to last_us as well, with the shortest that are few enough. */
static void stretch(struct counting *counting, int64_t first_us, int64_t last_us)
{
	struct grouping *grouping = counting->grouping, old = *grouping;
	struct counts earlier[MOST_PERIODS];

	if (old.count) {
		first_us = min64(first_us, old.first_us);
		last_us = max64(last_us, old.first_us + (int64_t)(old.count - 1) * old.period_us);
	}
	for (;; counting->period++) {
		grouping->period_us = period_seconds[counting->period] * SECOND_US;
		grouping->first_us = period_start(grouping, first_us);
		grouping->count = (size_t)((last_us - grouping->first_us) / grouping->period_us) + 1;
		if (grouping->count <= MOST_PERIODS)
			break;
	}
	memcpy(earlier, grouping->groups, sizeof earlier);
	memset(grouping->groups, 0, sizeof earlier);
	for (size_t i = 0; i < old.count; i++) {
		int64_t start_us = old.first_us + (int64_t)i * old.period_us;

		join(&grouping->groups[(start_us - grouping->first_us) / grouping->period_us], &earlier[i]);
	}
}

/* Within what the longest periods can cover, whatever a wrong clock has recorded. */
static int64_t creation_of(const struct column *created, uint16_t position)
{
	static const int64_t latest_us = (int64_t)(MOST_PERIODS - 1) * 364 * DAY * SECOND_US;
	double created_us = created->numbers[position];

	return created_us >= (double)latest_us ? latest_us : created_us > 0 ? (int64_t)created_us : 0;
}

static void find_periods(struct counting *counting, const struct matches *matches)
{
	const struct grouping *grouping = counting->grouping;
	int64_t first_us = INT64_MAX, last_us = 0, start_us = -1, end_us = -1;
	struct counts *tally = NULL;

	search_column(matches, COLUMN_CREATED, &counting->column);
	for (size_t i = 0; i < matches->count; i++) {
		first_us = min64(first_us, creation_of(&counting->column, matches->positions[i]));
		last_us = max64(last_us, creation_of(&counting->column, matches->positions[i]));
	}
	stretch(counting, first_us, last_us);
	for (size_t i = 0; i < matches->count; i++) {
		int64_t created_us = creation_of(&counting->column, matches->positions[i]);

		/* Dividing for each record would take a third of the time. */
		if (created_us < start_us || created_us >= end_us) {
			start_us = period_start(grouping, created_us);
			end_us = start_us + grouping->period_us;
			tally = &grouping->groups[(start_us - grouping->first_us) / grouping->period_us];
		}
		counting->tallies[i] = tally;
	}
}

static uint32_t append_word(struct counting *counting, uint16_t code, uint16_t dataset)
{
	struct bytes word = column_word(&counting->column, code);

	/* With their NULs. */
	buffer_append(&counting->text, word.data, word.size + 1);
	if (dataset) {
		word = column_word(&counting->second, dataset);
		buffer_append(&counting->text, word.data, word.size + 1);
	}
	return (uint32_t)counting->text.size;
}

/* A word is looked up once in a block. Two datasets may each have a problem of one name. */
static void find_groups(struct counting *counting, const struct matches *matches)
{
	struct grouping *grouping = counting->grouping;
	bool paired = strcmp(grouping->column, "problem") == 0;
	uint16_t word_by_code[BLOCK_RECORDS + 1] = {0}, dataset_by_code[BLOCK_RECORDS + 1] = {0}, words[BLOCK_RECORDS];
	uint16_t count = 0;

	search_column(matches, grouping->column, &counting->column);
	if (paired)
		search_column(matches, "dataset", &counting->second);
	counting->text.size = 0;
	for (size_t i = 0; i < matches->count; i++) {
		uint16_t code = counting->column.codes[matches->positions[i]];
		uint16_t dataset = paired ? counting->second.codes[matches->positions[i]] : 0;

		if (code && (!word_by_code[code] || dataset_by_code[code] != dataset)) {
			counting->ends[count] = append_word(counting, code, dataset);
			word_by_code[code] = ++count;
			dataset_by_code[code] = dataset;
		}
		words[i] = word_by_code[code];
	}
	if (!counting->text.failed)
		dictionary_add_all(&grouping->words, counting->text.data, counting->ends, count, MOST_GROUPS,
				   counting->numbers);
	grouping->count = grouping->words.count;
	for (size_t i = 0; i < matches->count; i++) {
		uint32_t number = words[i] ? counting->numbers[words[i] - 1] : 0;

		counting->tallies[i] = number     ? &grouping->groups[number - 1]
				       : words[i] ? &counting->uncounted
						  : &counting->without;
	}
}

static bool count_matches(const struct matches *matches, void *context)
{
	struct counting *counting = context;
	struct grouping *grouping = counting->grouping;

	search_labels(matches, &grouping->labels, MOST_LABEL_KEYS);
	find_outcomes(counting, matches);
	(grouping->column ? find_groups : find_periods)(counting, matches);
	search_column(matches, COLUMN_SCORE, &counting->column);
	for (size_t i = 0; i < matches->count; i++) {
		struct counts *tally = counting->tallies[i];
		double score = counting->column.numbers[matches->positions[i]];

		tally->runs++;
		if (counting->outcomes[i] != NO_OUTCOME)
			tally->outcomes[counting->outcomes[i]]++;
		tally->scored += score >= 0;
		tally->score_sum += score >= 0 ? score : 0;
	}
	counting->failed = counting->text.failed || grouping->words.failed || grouping->labels.failed;
	return !counting->failed;
}

int grouping_count(struct store *store, const struct record_filter *filter, struct grouping *grouping,
		   struct error *err)
{
	struct counting counting = {.grouping = grouping};

	/* Only the pages of the groups that exist are ever touched. */
	grouping->groups = calloc(grouping->column ? MOST_GROUPS : MOST_PERIODS, sizeof *grouping->groups);
	int status = grouping->groups ? search_each(store, filter, count_matches, &counting, err) : 0;

	column_free(&counting.column);
	column_free(&counting.second);
	buffer_free(&counting.text);
	if (!grouping->groups || counting.failed)
		return error_set(err, ENOMEM, "count records");
	grouping->without = counting.without.runs;
	grouping->uncounted = counting.uncounted.runs;
	join(&grouping->totals, &counting.without);
	join(&grouping->totals, &counting.uncounted);
	for (size_t i = 0; i < grouping->count; i++)
		join(&grouping->totals, &grouping->groups[i]);
	return status;
}

void grouping_free(struct grouping *grouping)
{
	free(grouping->groups);
	dictionary_free(&grouping->words);
	dictionary_free(&grouping->labels);
}
