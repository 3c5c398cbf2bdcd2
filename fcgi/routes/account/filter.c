#include "fcgi/routes/account/filter.h"

#include "datasets/fields/scalar.h"
#include "datasets/fields/suggest.h"
#include "fcgi/execution/execution.h"
#include "fcgi/http/query.h"
#include "fcgi/http/reply.h"
#include "fcgi/routes/account/moment.h"

#define NONE "none"

const char *filter_verdict(size_t index)
{
	return index < VERDICT_COUNT ? verdict_name((enum verdict)index) : NULL;
}

const char *filter_status(size_t index)
{
	static const char *const statuses[] = {"running", "completed", "error", "timeout", "sandbox_error"};

	return index < COUNT(statuses) ? statuses[index] : NULL;
}

static const char *filter_reason(size_t index)
{
	return index < REASON_CANCELLED ? reason_name((enum reason)(index + 1)) : NULL;
}

struct reading;

/* Adds a word to a condition, as records spell it. */
typedef int word_reader(const struct reading *reading, struct bytes word, struct condition *condition,
			struct error *err);

struct filter_field {
	const char *name;
	word_reader *read;
	bool listed; /* its words hold no comma, so one value may list several */
	word_fn *choices;
	bool optional; /* NONE is a choice too */
};

struct reading {
	struct request *request;
	struct record_filter *filter;
	const struct filter_field *field;
};

static int read_text(const struct reading *reading, struct bytes word, struct condition *condition, struct error *err)
{
	(void)reading;
	return dictionary_add(&condition->words, word) ? 0 : error_set(err, ENOMEM, "read the query");
}

static int read_choice(const struct reading *reading, struct bytes word, struct condition *condition, struct error *err)
{
	const struct filter_field *field = reading->field;
	struct suggestion suggestion = {.key = word};
	auto_buffer struct buffer known = {0};
	const char *choice;

	if (field->optional && text_among_folded(word, NONE " null")) {
		condition->or_none = true;
		return 0;
	}
	for (size_t i = 0; (choice = field->choices(i)); i++) {
		if (text_among_folded(word, choice))
			return read_text(reading, bytes_of(choice), condition, err);
		suggestion_try(&suggestion, bytes_of(choice), true);
		buffer_printf(&known, "%s%s", i ? ", " : "", choice);
	}
	buffer_append_text(&known, field->optional ? ", " NONE "." : ".");
	if (suggestion.name.size)
		buffer_printf(&known, " Did you mean %s?", suggestion.name.data);
	return error_set(err, 0, "`%s` cannot be `%.*s`. It is one of %s", field->name, SHOWN(word),
			 buffer_bytes(&known).data);
}

/* A record has the language's own name, whichever its request used. It may be of one that has since been removed. */
static int read_language(const struct reading *reading, struct bytes word, struct condition *condition,
			 struct error *err)
{
	struct work *work = &reading->request->work;
	const struct language *language =
		language_find(&work->config->languages, text_string(&work->validation.arena, word));

	return read_text(reading, language ? bytes_of(language->id) : word, condition, err);
}

static int read_flag(const struct reading *reading, struct bytes word, struct condition *condition, struct error *err)
{
	auto_json json_object *value = json_text(word);
	bool flag;

	if (!scalar_boolean(value, &flag))
		return error_set(err, 0, "`%s` is true or false", reading->field->name);
	return read_text(reading, flag ? TEXT("true") : TEXT("false"), condition, err);
}

static const struct filter_field fields[] = {
	{"verdict", read_choice, .listed = true, filter_verdict, .optional = true},
	{"status", read_choice, .listed = true, filter_status},
	{"reason", read_choice, .listed = true, filter_reason, .optional = true},
	{"kept", read_flag, .listed = false},
	{"route", read_text, .listed = true},
	{"language", read_language, .listed = true},
	{"episode", read_text, .listed = true},
	{"dataset", read_text, .listed = false},
	{"problem", read_text, .listed = false},
	{LABEL_PREFIX, read_text, .listed = false},
};

static struct condition *condition_for(const struct reading *reading, const char *key, struct error *err)
{
	struct record_filter *filter = reading->filter;
	struct arena *arena = &reading->request->work.validation.arena;
	struct bytes column = text_fill(arena, "{}{}", bytes_of(reading->field->name), bytes_of(key));

	for (size_t i = 0; i < filter->condition_count; i++)
		if (text_is(column, filter->conditions[i].column))
			return &filter->conditions[i];
	if (arena->failed || filter->condition_count == MOST_CONDITIONS) {
		error_set(err, arena->failed ? ENOMEM : 0, "a query may filter by %d fields and labels",
			  MOST_CONDITIONS);
		return NULL;
	}
	filter->conditions[filter->condition_count].column = column.data;
	return &filter->conditions[filter->condition_count++];
}

static int read_word(const struct reading *reading, const char *key, struct bytes word, struct error *err)
{
	/* A form sends the fields that were left empty. Only a label can really be empty. */
	if (!word.size && !*key)
		return 0;
	struct condition *condition = condition_for(reading, key, err);

	return condition ? reading->field->read(reading, word, condition, err) : -1;
}

static int read_parameter(const char *key, const char *value, void *context, struct error *err)
{
	const struct reading *reading = context;

	if (!reading->field->listed)
		return read_word(reading, key, bytes_of(value), err);
	for (struct bytes rest = bytes_of(value); rest.size; rest = text_after(rest, ","))
		if (read_word(reading, key, text_trim(text_before(rest, ",")), err) < 0)
			return -1;
	return 0;
}

/* Leaves *moment as it is if the parameter is absent. */
static int read_end(struct request *request, const char *name, struct moment *moment, struct error *err)
{
	char text[64];
	int found = query_read(request, name, text, sizeof text);

	if (found < 0 || (found && !moment_read(text, moment)))
		return error_set(err, 0,
				 "`%s` must be a day such as 2026-06-25, or a time such as 2026-06-25T10:00:00Z", name);
	return 0;
}

static int read_all(struct request *request, struct record_filter *filter, struct error *err)
{
	struct moment from = {INT64_MIN, INT64_MAX}, to = from;

	for (size_t i = 0; i < COUNT(fields); i++)
		if (query_each(request, fields[i].name, read_parameter, &(struct reading){request, filter, &fields[i]},
			       err) < 0)
			return -1;
	if (read_end(request, "from", &from, err) < 0 || read_end(request, "to", &to, err) < 0)
		return -1;
	filter->account = request->work.caller.account.id;
	filter->from_us = from.first_us;
	filter->to_us = to.last_us;
	return filter->from_us > filter->to_us ? error_set(err, 0, "`from` is after `to`") : 0;
}

bool filter_read(struct request *request, struct record_filter *filter)
{
	struct error err;

	if (read_all(request, filter, &err) == 0)
		return true;
	if (err.code)
		work_out_of_memory(&request->work);
	else
		reply_error(request, 400, "bad_query", "%s", err.text);
	return false;
}

void filter_free(struct record_filter *filter)
{
	for (size_t i = 0; i < filter->condition_count; i++)
		dictionary_free(&filter->conditions[i].words);
}
