#include "store/search.h"

#include "core/base/scope.h"
#include "store/block.h"
#include "store/sql.h"

#include <stdio.h>

struct search {
	const struct record_filter *filter;
	matches_fn *each;
	void *context;
	struct sql *sql;
	struct error *err;
	bool failed;

	/* The block at hand. */
	struct id_range range;
	struct block_facts facts;
	int64_t span;        /* 0 unless it is sealed */
	struct block *block; /* once it has been read from the table */
	uint16_t positions[BLOCK_RECORDS];
	struct column scratch;
};

static void read_table(struct search *search, const char *wanted)
{
	block_free(&search->block);
	search->block = block_read(search->sql, &search->range, wanted, search->err);
	search->failed |= !search->block;
}

static bool is_label(const char *name)
{
	return strncmp(name, LABEL_PREFIX, strlen(LABEL_PREFIX)) == 0;
}

/* False if the table has to say, since the column found no room in a crowded span, or is damaged. */
static bool read_sealed(struct search *search, const char *name, struct column *column)
{
	int found = sql_run(search->sql, "SELECT data FROM record_columns WHERE span = ? AND name = ?",
			    SQL_VALUES(sql_int(search->span), sql_text(name)), sql_row_append, &column->stored,
			    search->err);

	search->failed |= found < 0;
	return (found || !search->facts.crowded || !is_label(name)) && column_decode(column, name, search->facts.count);
}

void search_column(const struct matches *matches, const char *name, struct column *column)
{
	struct search *search = matches->search;
	const struct block *block = search->block;

	column->stored.size = 0;
	if (search->span && !search->failed && read_sealed(search, name, column))
		return;
	if (!search->failed && (!block || (block->facts.crowded && !dictionary_find(&block->names, bytes_of(name)))))
		read_table(search, name);
	column->stored.size = 0;
	if (!search->failed)
		block_encode(search->block, name, &column->stored);
	if (!column_decode(column, name, search->facts.count) && !search->failed)
		search->failed = error_set(search->err, column->stored.failed ? ENOMEM : EIO, "read records") < 0;
}

static void add_name(sqlite3_stmt *row, void *names)
{
	dictionary_add(names, sql_column_bytes(row, 0));
}

void search_labels(const struct matches *matches, struct dictionary *names, uint32_t most)
{
	struct search *search = matches->search;
	auto_dictionary struct dictionary here = {0};

	if (search->span)
		search->failed |= sql_run(search->sql, "SELECT name FROM record_columns WHERE span = ?",
					  SQL_VALUES(sql_int(search->span)), add_name, &here, search->err) < 0;
	for (uint32_t i = 1; !search->span && search->block && i <= search->block->names.count; i++)
		dictionary_add(&here, dictionary_word(&search->block->names, i));
	for (uint32_t i = 1; i <= here.count && names->count < most; i++) {
		struct bytes name = dictionary_word(&here, i);
		bool used = false;

		if (!is_label(name.data) || dictionary_find(names, name))
			continue;
		search_column(matches, name.data, &search->scratch);
		for (size_t at = 0; !used && at < matches->count; at++)
			used = search->scratch.codes[matches->positions[at]];
		if (used)
			dictionary_add(names, name);
	}
}

/* These drop from the matches those that do not pass. They do not branch, since which will cannot be predicted. */

static void apply_condition(struct matches *matches, const struct condition *condition)
{
	struct search *search = matches->search;
	const struct column *column = &search->scratch;
	bool passes[BLOCK_RECORDS + 1] = {condition->or_none}, any = condition->or_none;
	size_t count = 0;

	search_column(matches, condition->column, &search->scratch);
	for (uint32_t code = 1; code <= column->word_count; code++) {
		passes[code] = dictionary_find(&condition->words, column_word(column, code));
		any |= passes[code];
	}
	for (size_t i = 0; any && i < matches->count; i++) {
		uint16_t position = search->positions[i];

		search->positions[count] = position;
		count += passes[column->codes[position]];
	}
	matches->count = count;
}

static void apply_period(struct matches *matches)
{
	struct search *search = matches->search;
	double from_us = (double)search->filter->from_us, to_us = (double)search->filter->to_us;
	size_t count = 0;

	search_column(matches, COLUMN_CREATED, &search->scratch);
	for (size_t i = 0; i < matches->count; i++) {
		uint16_t position = search->positions[i];
		double created_us = search->scratch.numbers[position];

		search->positions[count] = position;
		count += (created_us >= from_us) & (created_us <= to_us);
	}
	matches->count = count;
}

/* Returns whether to go on. */
static bool search_block(struct search *search)
{
	const struct record_filter *filter = search->filter;
	const struct block_facts *facts = &search->facts;
	struct matches matches = {search, search->positions, facts->count};

	if (facts->last_us < filter->from_us || facts->first_us > filter->to_us)
		return true;
	for (size_t i = 0; i < facts->count; i++)
		search->positions[i] = (uint16_t)i;
	if (matches.count && (facts->first_us < filter->from_us || facts->last_us > filter->to_us))
		apply_period(&matches);
	for (size_t i = 0; matches.count && i < filter->condition_count; i++)
		apply_condition(&matches, &filter->conditions[i]);
	return !matches.count || search->failed || search->each(&matches, search->context);
}

static void read_facts(sqlite3_stmt *row, void *context)
{
	struct search *search = context;

	search->span = sqlite3_column_int64(row, 0);
	search->facts = (struct block_facts){(size_t)sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2),
					     sqlite3_column_int64(row, 3), sqlite3_column_int(row, 4)};
}

/* Moves to the block before range.end: a whole sealed span, or as much of anything else as a block holds. */
static bool open_block(struct search *search)
{
	struct id_range *range = &search->range;

	search->span = 0;
	block_free(&search->block);
	search->failed = block_find_start(search->sql, range, search->err) < 0 ||
			 sql_run(search->sql,
				 "SELECT id, records, first_us, last_us, crowded FROM record_spans "
				 "WHERE account = ? AND end_id = ? AND stale_since IS NULL AND records BETWEEN 1 AND ?",
				 SQL_VALUES(sql_int(range->account), sql_text(range->end), sql_int(BLOCK_RECORDS)),
				 read_facts, search, search->err) < 0;
	if (search->failed || search->span)
		return !search->failed;
	read_table(search, NULL);
	if (!search->block)
		return false;
	search->facts = search->block->facts;
	if (search->facts.count == BLOCK_RECORDS)
		memcpy(range->start, search->block->last_id, sizeof range->start);
	return true;
}

static int walk(struct sql *sql, void *context, struct error *err)
{
	struct search *search = context;

	search->sql = sql;
	search->err = err;
	while (*search->range.end && open_block(search) && search_block(search) && !search->failed)
		memcpy(search->range.end, search->range.start, sizeof search->range.end);
	block_free(&search->block);
	column_free(&search->scratch);
	return search->failed ? -1 : 0;
}

static int search_from(struct store *store, const struct record_filter *filter, const char *cursor, matches_fn *each,
		       void *context, struct error *err)
{
	struct search search = {.filter = filter, .each = each, .context = context, .range.account = filter->account};

	snprintf(search.range.end, sizeof search.range.end, "%s", cursor ?: EXECUTION_ID_END);
	return store_read_apart(store, walk, &search, err);
}

int search_each(struct store *store, const struct record_filter *filter, matches_fn *each, void *context,
		struct error *err)
{
	return search_from(store, filter, NULL, each, context, err);
}

struct listing {
	int64_t left;
	execution_fn *each;
	void *context;
	char last_id[EXECUTION_ID_SIZE];
};

static void pass_on(const struct execution_record *record, void *context)
{
	struct listing *listing = context;

	snprintf(listing->last_id, sizeof listing->last_id, "%s", record->id);
	listing->each(record, listing->context);
}

static bool list_matches(const struct matches *matches, void *context)
{
	struct search *search = matches->search;
	struct listing *listing = context;
	const struct column *landmarks = &search->scratch;
	const uint16_t *positions = matches->positions;
	int64_t count = (int64_t)matches->count, next = 0; /* the position after last_id */
	char before[EXECUTION_ID_SIZE];

	search_column(matches, COLUMN_LANDMARK, &search->scratch);
	memcpy(listing->last_id, search->range.end, sizeof listing->last_id);
	for (int64_t at = 0, run; at < count && listing->left && !search->failed; at += run) {
		int64_t stretch = positions[at] - positions[at] % LANDMARK_STRETCH;
		uint16_t landmark = stretch > next ? landmarks->codes[stretch - 1] : 0;

		for (run = 1; at + run < count && run < listing->left && positions[at + run] == positions[at] + run;)
			run++;
		snprintf(before, sizeof before, "%s",
			 landmark ? column_word(landmarks, landmark).data : listing->last_id);
		search->failed = execution_list(search->sql, search->range.account, before,
						positions[at] - (landmark ? stretch : next), run, pass_on, listing,
						search->err) < 0;
		listing->left -= run;
		next = positions[at] + run;
	}
	return listing->left;
}

struct plain_listing {
	int64_t account;
	const char *before;
	const struct listing *listing;
};

static int list_all(struct sql *sql, void *context, struct error *err)
{
	const struct plain_listing *plain = context;
	const struct listing *listing = plain->listing;

	return execution_list(sql, plain->account, plain->before, 0, listing->left, listing->each, listing->context,
			      err);
}

int search_list(struct store *store, const struct record_filter *filter, const char *cursor, int64_t limit,
		execution_fn *each, void *context, struct error *err)
{
	struct listing listing = {limit, each, context, ""};
	struct plain_listing plain = {filter->account, cursor ?: EXECUTION_ID_END, &listing};

	if (filter->condition_count || filter->from_us > INT64_MIN || filter->to_us < INT64_MAX)
		return search_from(store, filter, cursor, list_matches, &listing, err);
	return store_read(store, list_all, &plain, err);
}
