#include "fcgi/routes/account/report.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "datasets/json/values.h"
#include "fcgi/routes/account/csv.h"
#include "fcgi/routes/account/moment.h"

#include <stdio.h>

#define COLUMN(name, member, unit)                                                                                     \
	{                                                                                                              \
		name, offsetof(struct usage, member), unit                                                             \
	}

static const struct {
	const char *name;
	size_t offset;
	int64_t unit;
} columns[] = {
	COLUMN("executions", executions, 1),
	COLUMN("sandbox_errors", sandbox_errors, 1),
	COLUMN("execution_time_ms", time_us, MS_US),
	COLUMN("cpu_time_ms", cpu_us, MS_US),
	COLUMN("memory_gib_ms", gib_us, MS_US),
	COLUMN("unmeasured", unmeasured, 1),
	COLUMN("charge_micros", charge_micros, 1),
	COLUMN("unpriced", unpriced, 1),
	COLUMN("errors", errors, 1),
	COLUMN("timeouts", timeouts, 1),
	COLUMN("program_errors", program_errors, 1),
	COLUMN("cancelled", cancelled, 1),
};

int report_read_day(const char *text, const char *name, char day[DAY_TEXT_SIZE], struct error *err)
{
	if (strlen(text) != DAY_TEXT_SIZE - 1 || !moment_read(text, &(struct moment){0}))
		return error_set(err, 0, "`%s` must be a day, such as 2026-06-25", name);
	memcpy(day, text, DAY_TEXT_SIZE);
	return 0;
}

int report_query(struct usage_query *query, const char *from, const char *to, const char *group_by, struct error *err)
{
	static const char *const groups[] = {"day", "language", "key", "account"};
	char now[CLOCK_TEXT_SIZE];

	snprintf(query->to, DAY_TEXT_SIZE, "%.10s", clock_format(clock_unix_us(), now));
	if (to && *to && report_read_day(to, "to", query->to, err) < 0)
		return -1;
	snprintf(query->from, DAY_TEXT_SIZE, "%.8s01", query->to);
	if (from && *from && report_read_day(from, "from", query->from, err) < 0)
		return -1;
	if (strcmp(query->from, query->to) > 0)
		return error_set(err, 0, "`from` is after `to`");
	for (size_t i = 0; i < COUNT(groups); i++)
		if (!group_by || !*group_by || strcmp(group_by, groups[i]) == 0) {
			query->group_by = groups[i];
			return 0;
		}
	return error_set(err, 0, "usage is grouped by day, language, key or account");
}

static int64_t *figure(const struct usage *usage, size_t column)
{
	return (int64_t *)((char *)usage + columns[column].offset);
}

static json_object *with_figures(json_object *object, const struct usage *usage)
{
	for (size_t i = 0; i < COUNT(columns); i++)
		json_put(object, columns[i].name, json_measure(*figure(usage, i), columns[i].unit));
	return object;
}

struct tally {
	const char *group_by;
	json_object *rows;
	struct usage totals;
};

static void add_row(const struct usage *usage, void *context)
{
	struct tally *tally = context;
	json_object *row = json_object_new_object();

	json_put(row, tally->group_by, json_word(usage->group));
	json_object_array_add(tally->rows, with_figures(row, usage));
	for (size_t i = 0; i < COUNT(columns); i++)
		if (*figure(usage, i) >= 0)
			*figure(&tally->totals, i) = max64(0, *figure(&tally->totals, i)) + *figure(usage, i);
}

json_object *report_make(struct store *store, const struct usage_query *query, struct error *err)
{
	auto_json json_object *rows = json_object_new_array();
	struct tally tally = {query->group_by, rows, {.time_us = -1, .cpu_us = -1, .gib_us = -1, .charge_micros = -1}};

	if (billing_usage(store, query, add_row, &tally, err) < 0)
		return NULL;
	/* No execution took no time. An idle session may have been charged for all the same. */
	if (!tally.totals.executions)
		tally.totals = (struct usage){.charge_micros = tally.totals.charge_micros};
	json_object *report = json_object_new_object();

	json_put(report, "from", json_word(query->from));
	json_put(report, "to", json_word(query->to));
	json_put(report, "group_by", json_word(query->group_by));
	json_put(report, "totals", with_figures(json_object_new_object(), &tally.totals));
	json_put(report, "rows", json_object_get(rows));
	return report;
}

static const char *text_of(json_object *object, const char *name, const char *unknown)
{
	json_object *value = json_object_object_get(object, name);

	return value ? json_object_get_string(value) : unknown;
}

void report_csv(json_object *report, struct buffer *out)
{
	json_object *rows = json_object_object_get(report, "rows");
	const char *group_by = text_of(report, "group_by", "");

	for (size_t at = 0; at <= json_object_array_length(rows); at++) {
		json_object *row = at ? json_object_array_get_idx(rows, at - 1) : NULL;

		csv_put_text(out, bytes_of(row ? text_of(row, group_by, "") : group_by));
		for (size_t i = 0; i < COUNT(columns); i++)
			buffer_printf(out, ",%s", row ? text_of(row, columns[i].name, "") : columns[i].name);
		buffer_append_text(out, "\r\n");
	}
}

/* The heading, for a NULL row. */
static void put_line(struct buffer *out, const char *label, json_object *row)
{
	buffer_printf(out, "%-20s", label);
	for (size_t i = 0; i < COUNT(columns); i++)
		buffer_printf(out, "  %*s", (int)strlen(columns[i].name),
			      row ? text_of(row, columns[i].name, "-") : columns[i].name);
	buffer_append_text(out, "\n");
}

void report_table(json_object *report, struct buffer *out)
{
	json_object *rows = json_object_object_get(report, "rows");
	const char *group_by = text_of(report, "group_by", "");

	put_line(out, group_by, NULL);
	for (size_t i = 0; i < json_object_array_length(rows); i++)
		put_line(out, text_of(json_object_array_get_idx(rows, i), group_by, "-"),
			 json_object_array_get_idx(rows, i));
	put_line(out, "total", json_object_object_get(report, "totals"));
}
