#include "fcgi/http/query.h"

#include "datasets/fields/suggest.h"
#include "datasets/text/text.h"

#include <ctype.h>
#include <strings.h>

#define MOST_KEY_BYTES 256
#define MOST_VALUE_BYTES 2048

static int decode(const char *at, char end, char *value, size_t size)
{
	size_t length = 0;

	for (; *at && *at != end; at++) {
		if (length + 1 == size ||
		    (*at == '%' && (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))))
			return -1;
		value[length] = (char)(*at == '%'   ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16)
				       : *at == '+' ? ' '
						    : *at);
		if (!value[length++])
			return -1;
		at += *at == '%' ? 2 : 0;
	}
	value[length] = '\0';
	return length > 0;
}

static const char *find(const char *query, const char *name, int (*compare)(const char *, const char *, size_t))
{
	size_t length = strlen(name);

	for (const char *at = query; *at; at += *at == '&') {
		if (compare(at, name, length) == 0 && at[length] == '=')
			return at;
		at += strcspn(at, "&");
	}
	return NULL;
}

static void remember(struct request *request, struct parameter parameter)
{
	if (request->parameter_count < COUNT(request->parameters))
		request->parameters[request->parameter_count++] = parameter;
}

int query_read(struct request *request, const char *name, char *value, size_t size)
{
	const char *query = request_param(request, "QUERY_STRING");
	const char *found = find(query, name, strncmp) ?: find(query, name, strncasecmp);

	remember(request, (struct parameter){name, found, false});
	return found ? decode(found + strlen(name) + 1, '&', value, size) : 0;
}

/* Leaves *value alone if the parameter is absent or not valid. */
static bool read_number(struct request *request, const char *name, int64_t least, int64_t most, int64_t *value)
{
	char text[16] = "", *end = text;
	int found = query_read(request, name, text, sizeof text);
	int64_t number = found > 0 ? strtoll(text, &end, 10) : least;

	if (found < 0 || *end || number < least || number > most)
		return false;
	if (found)
		*value = number;
	return true;
}

long query_count(struct request *request, const char *name, long usual, long most)
{
	int64_t count = usual;

	return read_number(request, name, 1, most, &count) ? count : 0;
}

static bool is_one_of(struct bytes parameter, const char *name)
{
	size_t length = strlen(name), equals = text_find(parameter, "=");

	return equals != TEXT_ABSENT && (name[length - 1] == '.' ? equals > length : equals == length) &&
	       strncasecmp(parameter.data, name, length) == 0;
}

int query_each(struct request *request, const char *name, query_fn *each, void *context, struct error *err)
{
	char key[MOST_KEY_BYTES], value[MOST_VALUE_BYTES];

	remember(request, (struct parameter){name, NULL, true});
	for (struct bytes rest = bytes_of(request_param(request, "QUERY_STRING")); rest.size;
	     rest = text_after(rest, "&")) {
		struct bytes parameter = text_before(rest, "&");

		if (!is_one_of(parameter, name))
			continue;
		if (decode(parameter.data + strlen(name), '=', key, sizeof key) < 0 ||
		    decode(strchr(parameter.data, '=') + 1, '&', value, sizeof value) < 0)
			return error_set(err, 0, "`%.*s` is too long, or has a NUL or a %% that is not written %%25",
					 SHOWN(text_before(parameter, "=")));
		if (each(key, value, context, err) < 0)
			return -1;
	}
	return 0;
}

bool query_next_ignored(const struct request *request, struct bytes *rest, struct bytes *name)
{
	while (rest->size) {
		struct bytes parameter = text_before(*rest, "&");
		bool used = !parameter.size;

		*rest = text_after(*rest, "&");
		*name = text_before(parameter, "=");
		for (size_t i = 0; i < request->parameter_count; i++)
			used |= request->parameters[i].repeats ? is_one_of(parameter, request->parameters[i].name)
							       : request->parameters[i].found == parameter.data;
		if (!used)
			return true;
	}
	return false;
}

void query_explain(const struct request *request, struct bytes name, struct buffer *out)
{
	struct suggestion suggestion = {.key = name};

	for (size_t i = 0; i < request->parameter_count; i++) {
		const struct parameter *known = &request->parameters[i];

		if (strlen(known->name) == name.size && strncasecmp(known->name, name.data, name.size) == 0) {
			buffer_printf(out, known->found ? ", because %s is given too" : "; write %s=VALUE",
				      known->name);
			return;
		}
		suggestion_try(&suggestion, bytes_of(known->name), !known->found);
	}
	if (suggestion.name.size)
		buffer_printf(out, "; did you mean %s?", suggestion.name.data);
	else if (request->body)
		buffer_append_text(out, ", because it is in the query and not in the body");
}

bool query_flag(struct request *request, const char *name, bool *value)
{
	char text[8];
	int found = query_read(request, name, text, sizeof text);

	if (found < 0 || (found && !text_among_folded(bytes_of(text), "true false 1 0")))
		return work_deny(&request->work, DENIAL_INVALID, "bad_query", "%s must be true or false", name);
	if (found)
		*value = text_among_folded(bytes_of(text), "true 1");
	return true;
}

bool query_number(struct request *request, const char *name, int64_t least, int64_t most, int64_t *value)
{
	return read_number(request, name, least, most, value) ||
	       work_deny(&request->work, DENIAL_INVALID, "bad_query", "%s must be from %lld to %lld", name,
			 (long long)least, (long long)most);
}
