#include "fcgi/routes/account/plan.h"

#include "core/base/scope.h"
#include "core/config/tiers.h"
#include "store/prices.h"

#include <stdio.h>
#include <strings.h>

static int check_isolation(const char *value, struct error *err)
{
	return isolation_parse(value) < ISOLATION_COUNT
		       ? 0
		       : error_set(err, 0, "must be namespaces or gvisor, not '%s'", value);
}

const struct option_spec plan_options[] = {
	{OPTION(struct account, disabled, FLAG)},
	{OPTION(struct account, max_timeout_seconds, NUMBER), .max = 86400},
	{OPTION(struct account, max_memory_mb, NUMBER), .max = 1048576},
	{OPTION(struct account, max_concurrency, NUMBER), .max = 1000},
	{OPTION(struct account, max_batch_size, NUMBER), .max = 100000},
	{OPTION(struct account, max_sessions, NUMBER), .max = 100000},
	{OPTION(struct account, max_storage_mb, NUMBER), .max = 1000000000},
	{OPTION(struct account, max_requests_per_minute, NUMBER), .max = 6000000},
	{OPTION(struct account, max_monthly_executions, NUMBER), .max = 1000000000000},
	{OPTION(struct account, max_monthly_spend_micros, NUMBER), .max = MOST_MICROS},
	{OPTION(struct account, prepaid, FLAG)},
	{OPTION(struct account, isolation, TEXT), .check = check_isolation},
	{0},
};

static void apply(const struct account_edit *edit, struct account *account)
{
	for (const struct option_spec *spec = plan_options; spec->name; spec++)
		if (edit->which >> (spec - plan_options) & 1)
			memcpy((char *)account + spec->offset, (const char *)&edit->values + spec->offset, spec->size);
}

struct account_edit plan_edit(void)
{
	return (struct account_edit){.apply = apply};
}

int plan_set(struct account_edit *edit, const char *name, const char *value, struct error *err)
{
	if (option_set(plan_options, &edit->values, name, value, err) < 0)
		return -1;
	for (unsigned i = 0; plan_options[i].name; i++)
		if (strcasecmp(plan_options[i].name, name) == 0)
			edit->which |= 1U << i;
	return 0;
}

struct setter {
	const struct option_spec *spec;
	struct account_edit *edit;
};

/* Reads the value as any field of its type, and gives it to plan_set() as a command would. */
static void field_plan(struct validation *validation, json_object *value, void *target)
{
	const struct setter *setter = target;
	size_t problems = json_length(validation->problems);
	char digits[24];
	struct bytes text = bytes_of("");
	int64_t number = 0;
	bool flag = false;
	struct error err;

	if (setter->spec->type == OPTION_TEXT) {
		field_string(validation, value, &text);
	} else {
		if (setter->spec->type == OPTION_FLAG)
			field_boolean(validation, value, &flag);
		else
			field_integer(validation, value, &number);
		snprintf(digits, sizeof digits, "%lld", flag ? 1 : (long long)number);
		text = bytes_of(digits);
	}
	if (json_length(validation->problems) > problems)
		return;
	if (strlen(text.data) != text.size)
		validation_report(validation, "value_error", value, NULL, "String should have no NUL");
	else if (plan_set(setter->edit, setter->spec->name, text.data, &err) < 0)
		validation_report(validation, "value_error", value, NULL, "%s", err.text);
}

bool plan_read(struct validation *validation, json_object *body, struct account_edit *edit)
{
	for (const struct option_spec *spec = plan_options; spec->name; spec++) {
		const struct field fields[] = {{spec->name, field_plan, 0, false}, {0}};
		json_object *value;

		fields_read(validation, body, fields, &(struct setter){spec, edit});
		if (spec->type == OPTION_NUMBER && json_object_object_get_ex(body, spec->name, &value) && !value)
			plan_set(edit, spec->name, "0", &(struct error){0});
	}
	return !validation->problems;
}

void plan_put(json_object *reply, const struct account *account)
{
	for (const struct option_spec *spec = plan_options; spec->name; spec++) {
		const void *value = (const char *)account + spec->offset;

		if (spec->type == OPTION_FLAG)
			json_put(reply, spec->name, json_object_new_boolean(*(const bool *)value));
		else if (spec->type == OPTION_TEXT)
			json_put(reply, spec->name, json_word(value));
		else
			json_put(reply, spec->name, json_measure(*(const int64_t *)value ?: -1, 1));
	}
}

int plan_read_credit(const char *text, int64_t *micros, struct error *err)
{
	static const struct option_spec amount[] = {
		{"the amount", OPTION_NUMBER, .min = -MOST_MICROS, .max = MOST_MICROS}, {0}};

	return option_set(amount, micros, amount->name, text, err);
}
