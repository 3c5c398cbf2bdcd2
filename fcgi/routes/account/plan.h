/* What the operator may set of an account, and the bounds of each value. The commands and the routes both read here. */
#pragma once

#include "core/config/option.h"
#include "datasets/fields/fields.h"

/* Of a struct account. */
extern const struct option_spec plan_options[];

/* One that changes nothing yet. */
struct account_edit plan_edit(void);
int plan_set(struct account_edit *edit, const char *name, const char *value, struct error *err);
/* plan_set() for each member of a body, where null takes a limit away. Returns as fields_read() does. */
bool plan_read(struct validation *validation, json_object *body, struct account_edit *edit);

/* Adds each value to a reply, with null for a limit that is not set. */
void plan_put(json_object *reply, const struct account *account);

int plan_read_credit(const char *text, int64_t *micros, struct error *err);
