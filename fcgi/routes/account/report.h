/* A usage report, for GET usage, GET billing and `proctor usage`. */
#pragma once

#include "datasets/json/json.h"
#include "store/billing.h"

/* `name` is for the message. */
int report_read_day(const char *text, const char *name, char day[DAY_TEXT_SIZE], struct error *err);

/* NULL or "" leaves the default: from the first of the month that `to` is in, to today, by day. */
int report_query(struct usage_query *query, const char *from, const char *to, const char *group_by, struct error *err);

/* {from, to, group_by, totals, rows}, or NULL. */
json_object *report_make(struct store *store, const struct usage_query *query, struct error *err);

void report_csv(json_object *report, struct buffer *out);
void report_table(json_object *report, struct buffer *out);
