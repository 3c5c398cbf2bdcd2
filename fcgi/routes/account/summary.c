/* GET executions/summary. */
#include "core/base/clock.h"
#include "datasets/json/values.h"
#include "fcgi/http/query.h"
#include "fcgi/routes/account/grouping.h"
#include "fcgi/routes/account/routes.h"

#include <math.h>

#define DEFAULT_ROWS 5000
#define MOST_ROWS 20000
#define FIELDS "problem dataset language route episode"

struct question {
	char group_by[256], always[8];
	long limit, min_runs;
};

static int read_question(struct request *request, struct question *question, struct error *err)
{
	int grouped = query_read(request, "group_by", question->group_by, sizeof question->group_by);
	struct bytes group_by = bytes_of(grouped ? question->group_by : strcpy(question->group_by, "time"));
	bool by_time = grouped >= 0 && text_is(group_by, "time");

	if (grouped < 0 ||
	    !(by_time || text_among(group_by, FIELDS) || (text_skip(&group_by, LABEL_PREFIX) && group_by.size)))
		return error_set(err, 0, "`group_by` is time, problem, dataset, language, route, episode or label.KEY");
	if (query_read(request, "always", question->always, sizeof question->always) < 0 ||
	    (*question->always && !text_among(bytes_of(question->always), "pass fail")))
		return error_set(err, 0, "`always` is pass or fail");
	if (!(question->limit = query_count(request, "limit", DEFAULT_ROWS, MOST_ROWS)))
		return error_set(err, 0, "`limit` must be from 1 to %d", MOST_ROWS);
	if (!(question->min_runs = query_count(request, "min_runs", 1, INT32_MAX)))
		return error_set(err, 0, "`min_runs` must be a whole number above 0");
	if (by_time && (*question->always || question->min_runs > 1))
		return error_set(err, 0, "`always` and `min_runs` need a `group_by` such as problem");
	return 0;
}

/* Rows are written as text: thousands of json-c objects would take longer than counting a million records. */
static void put_outcomes(struct buffer *out, const struct counts *counts, size_t first, size_t end)
{
	const char *separator = "";

	for (size_t i = first; i < end; i++)
		if (counts->outcomes[i]) {
			buffer_printf(out, "%s\"%s\":%u", separator, outcome_name(i), counts->outcomes[i]);
			separator = ",";
		}
}

/* Ends an object that has been begun. */
static void put_counts(struct buffer *out, const struct counts *counts)
{
	buffer_printf(out, "\"runs\":%u,\"failed\":%u,\"scored\":%u,\"mean_score\":", counts->runs,
		      counts_failed(counts), counts->scored);
	if (counts->scored && isfinite(counts->score_sum))
		buffer_printf(out, "%.12g", counts->score_sum / counts->scored);
	else
		buffer_append_text(out, "null");
	buffer_append_text(out, ",\"verdicts\":{");
	put_outcomes(out, counts, 0, VERDICT_COUNT);
	buffer_append_text(out, "},\"unjudged\":{");
	put_outcomes(out, counts, VERDICT_COUNT, OUTCOME_COUNT);
	buffer_append_text(out, "}}");
}

static size_t put_periods(const struct grouping *grouping, struct buffer *out)
{
	char from[CLOCK_TEXT_SIZE], to[CLOCK_TEXT_SIZE];

	for (size_t i = 0; i < grouping->count; i++) {
		int64_t start_us = grouping->first_us + (int64_t)i * grouping->period_us;

		buffer_printf(out, "%s{\"from\":\"%s\",\"to\":\"%s\",", i ? "," : "", clock_format(start_us, from),
			      clock_format(start_us + grouping->period_us - 1, to));
		put_counts(out, &grouping->groups[i]);
	}
	return grouping->count;
}

struct entry {
	const struct counts *tally;
	struct bytes word;
	uint32_t runs; /* that count for this question */
	double number; /* NaN unless the word is one */
};

/* Among equals, the one with the newer record comes first. */
static int compare_runs(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	return a->runs != b->runs ? (a->runs < b->runs) - (a->runs > b->runs)
				  : (a->tally > b->tally) - (a->tally < b->tally);
}

/* Numbers come first. In other words too, digits count as numbers: step-2 comes before step-10. */
static int compare_values(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	if (isnan(a->number) != isnan(b->number))
		return isnan(a->number) ? 1 : -1;
	return (a->number > b->number) - (a->number < b->number) ?: strverscmp(a->word.data, b->word.data);
}

static void sort_by_value(struct entry *entries, size_t count)
{
	for (struct entry *entry = entries; entry < entries + count; entry++) {
		char *end;

		entry->number = strtod(entry->word.data, &end);
		if (!entry->word.size || end != text_end(entry->word) ||
		    text_span(entry->word, "0123456789+-.eE") < entry->word.size)
			entry->number = NAN;
	}
	qsort(entries, count, sizeof *entries, compare_values);
}

/* With `always`, only the runs that passed or failed count, and a group that has both kinds has none that do. */
static uint32_t runs_that_count(const struct question *question, const struct counts *tally)
{
	uint32_t passed = tally->outcomes[VERDICT_ACCEPTED], failed = counts_failed(tally);

	if (!*question->always)
		return tally->runs;
	return strcmp(question->always, "pass") == 0 ? (failed ? 0 : passed) : (passed ? 0 : failed);
}

static void put_group(const struct grouping *grouping, const struct entry *entry, struct buffer *out)
{
	bool paired = strcmp(grouping->column, "problem") == 0;
	struct bytes value = paired ? bytes_of(entry->word.data) : entry->word;

	buffer_append_text(out, "{\"value\":");
	json_write_string(value, json_append_piece, out);
	if (paired)
		buffer_append_text(out, value.size < entry->word.size ? ",\"dataset\":" : ",\"dataset\":null");
	if (value.size < entry->word.size)
		json_write_string(text_from(entry->word, value.size + 1), json_append_piece, out);
	buffer_append_text(out, ",");
	put_counts(out, entry->tally);
}

/* Returns how many there would be without a limit. */
static size_t put_groups(const struct question *question, const struct grouping *grouping, struct entry *entries,
			 struct buffer *out)
{
	size_t count = 0;

	for (uint32_t i = 0; i < grouping->count; i++) {
		entries[count] = (struct entry){&grouping->groups[i], dictionary_word(&grouping->words, i + 1),
						runs_that_count(question, &grouping->groups[i]), NAN};
		count += entries[count].runs >= question->min_runs;
	}
	size_t shown = (size_t)min64((int64_t)count, question->limit);

	qsort(entries, count, sizeof *entries, compare_runs);
	if (text_starts(bytes_of(grouping->column), LABEL_PREFIX))
		sort_by_value(entries, shown);
	for (size_t i = 0; i < shown; i++) {
		buffer_append_text(out, i ? "," : "");
		put_group(grouping, &entries[i], out);
	}
	return count;
}

static json_object *keys_of(const struct dictionary *labels)
{
	struct entry entries[MOST_LABEL_KEYS];
	json_object *keys = json_object_new_array();

	for (uint32_t i = 0; i < labels->count; i++)
		entries[i].word = text_from(dictionary_word(labels, i + 1), strlen(LABEL_PREFIX));
	sort_by_value(entries, labels->count);
	for (uint32_t i = 0; i < labels->count; i++)
		json_object_array_add(keys, json_text(entries[i].word));
	return keys;
}

/* json-c writes a number's own text as it stands, whatever that is. */
static json_object *json_verbatim(const char *text)
{
	return json_object_new_double_s(0, text);
}

static json_object *summarise(struct work *work, const struct question *question, const struct grouping *grouping)
{
	auto_free struct entry *entries = calloc(grouping->count + 1, sizeof *entries);
	auto_buffer struct buffer totals = {0}, rows = {0};
	size_t groups = 0;

	buffer_append_text(&totals, "{");
	put_counts(&totals, &grouping->totals);
	buffer_append_text(&rows, "[");
	if (entries)
		groups = grouping->column ? put_groups(question, grouping, entries, &rows)
					  : put_periods(grouping, &rows);
	buffer_append_text(&rows, "]");
	if (!entries || totals.failed || rows.failed) {
		work_out_of_memory(work);
		return NULL;
	}
	json_object *reply = json_pair("group_by", json_text(bytes_of(question->group_by)));

	json_put(reply, "totals", json_verbatim(totals.data));
	json_put(reply, "labels", keys_of(&grouping->labels));
	json_put(reply, "period_seconds", grouping->period_us ? json_measure(grouping->period_us, SECOND_US) : NULL);
	json_put(reply, "groups", json_object_new_int64((int64_t)groups));
	json_put(reply, "runs_without_value", json_object_new_int64(grouping->without));
	json_put(reply, "runs_not_grouped", json_object_new_int64(grouping->uncounted));
	json_put(reply, "rows", json_verbatim(rows.data));
	return reply;
}

void route_summary(struct request *request)
{
	struct work *work = &request->work;
	auto_filter struct record_filter filter = {0};
	auto_grouping struct grouping grouping = {0};
	struct question question = {0};
	struct error err;

	if (!filter_read(request, &filter))
		return;
	if (read_question(request, &question, &err) < 0) {
		reply_error(request, 400, "bad_query", "%s", err.text);
		return;
	}
	grouping.column = strcmp(question.group_by, "time") == 0 ? NULL : question.group_by;
	if (work_stored(work, grouping_count(work->store, &filter, &grouping, &err), &err))
		reply_unless_refused(request, 200, summarise(work, &question, &grouping));
}
