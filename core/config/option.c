#include "core/config/option.h"

#include "core/base/scope.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <strings.h>

#define LONGEST_LINE 4096
#define NO_BREAK_SPACE "\xC2\xA0"

struct parse {
	struct bytes rest;
	int line, failed_line;
	bool indented;
	char previous[128]; /* "section.key" of the last value, which an indented line continues */
	struct buffer value;
	const struct option_spec *table;
	option_section_fn *section;
	void *context;
	struct error *err;
};

static int set_number(const struct option_spec *spec, int64_t *target, const char *value, struct error *err)
{
	char *end;

	errno = 0;
	long long number = strtoll(value, &end, 10);

	if (errno || end == value || *end || number < spec->min || number > spec->max)
		return error_set(err, 0, "%s must be a whole number from %lld to %lld, not '%s'", spec->name,
				 (long long)spec->min, (long long)spec->max, value);
	*target = number;
	return 0;
}

static int set_flag(const struct option_spec *spec, bool *target, const char *value, struct error *err)
{
	static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

	for (size_t i = 0; i < COUNT(words); i++)
		if (strcasecmp(value, words[i]) == 0) {
			*target = i % 2;
			return 0;
		}
	return error_set(err, 0, "%s must be true or false, not '%s'", spec->name, value);
}

int option_set(const struct option_spec *table, void *target, const char *name, const char *value, struct error *err)
{
	const struct option_spec *spec = table;

	while (spec->name && strcmp(spec->name, name) != 0)
		spec++;
	if (!spec->name)
		return error_set(err, 0, "unknown key '%s'", name);
	void *member = (char *)target + spec->offset;

	if (spec->check && spec->check(value, err) < 0)
		return error_wrap(err, "%s", name);
	if (spec->type == OPTION_NUMBER)
		return set_number(spec, member, value, err);
	if (spec->type == OPTION_FLAG)
		return set_flag(spec, member, value, err);
	if (strlen(value) >= spec->size)
		return error_set(err, 0, "%s is longer than %zu bytes", name, spec->size - 1);
	memcpy(member, value, strlen(value) + 1);
	return 0;
}

void option_set_defaults(const struct option_spec *table, void *target)
{
	struct error unused;

	for (const struct option_spec *spec = table; spec->name; spec++)
		if (spec->initial && option_set(table, target, spec->name, spec->initial, &unused) < 0)
			abort();
}

/* With its ending, which is LF, CRLF or CR. */
static size_t line_length(struct bytes text)
{
	for (size_t i = 0; i < text.size; i++)
		if (text.data[i] == '\n' || (text.data[i] == '\r' && (i + 1 == text.size || text.data[i + 1] != '\n')))
			return i + 1;
	return text.size;
}

/* Feeds inih a line at a time, because it tells its handler neither the line's number nor its indentation. */
static char *next_line(char *line, int size, void *context)
{
	struct parse *parse = context;

	if (!parse->rest.size || parse->failed_line)
		return NULL;
	size_t length = line_length(parse->rest);

	parse->line++;
	if (length >= (size_t)size || memchr(parse->rest.data, '\0', length)) {
		error_set(parse->err, 0, "the line is too long, or the file is not UTF-8 text");
		parse->failed_line = parse->line;
		return NULL;
	}
	memcpy(line, parse->rest.data, length);
	line[length] = '\0';
	parse->indented = isblank((unsigned char)line[0]);
	parse->rest = (struct bytes){parse->rest.data + length, parse->rest.size - length};
	return line;
}

/* What other formats or a web page leave in a line, and what would silently become part of a name or a command. */
static int check_typing(const char *name, const char *value, struct error *err)
{
	bool quoted = false, commented = false;

	if (strstr(name, NO_BREAK_SPACE) || strstr(value, NO_BREAK_SPACE))
		return error_set(err, 0, "the line has a no-break space (U+00A0): type a plain one");
	for (const char *at = value; *at; at++) {
		quoted ^= *at == '\'';
		commented |= !quoted && at > value && isblank((unsigned char)at[-1]) && *at == '#' &&
			     isblank((unsigned char)at[1]);
	}
	if (commented || (*value == '"' && strchr(value + 1, '"') == value + strlen(value) - 1))
		return error_set(err, 0, "%s: write the value without quotes, and a comment on a line of its own",
				 name);
	return 0;
}

static int take_value(void *context, const char *section, const char *name, const char *value)
{
	struct parse *parse = context;
	void *target = parse->section(parse->context, section, parse->err);
	char key[sizeof parse->previous];

	snprintf(key, sizeof key, "%s.%s", section, name);
	if (parse->indented && strcmp(key, parse->previous) == 0)
		buffer_append_text(&parse->value, " ");
	else
		buffer_free(&parse->value);
	memcpy(parse->previous, key, sizeof key);
	buffer_append_text(&parse->value, value);
	if (target && parse->value.failed)
		error_set(parse->err, ENOMEM, "read %s", name);
	else if (target && check_typing(name, value, parse->err) == 0 &&
		 option_set(parse->table, target, name, parse->value.data, parse->err) == 0)
		return 1;
	parse->failed_line = parse->line;
	return 0;
}

int option_parse(const char *file, struct bytes text, const struct option_spec *table, option_section_fn *section,
		 void *context, struct error *err)
{
	struct parse parse = {.rest = text, .table = table, .section = section, .context = context, .err = err};

	/* Commands contain semicolons, and are longer than inih's 200 bytes. */
	ini_allow_inline_comments = false;
	ini_allow_multiline = true;
	ini_max_line = LONGEST_LINE;
	int line = ini_parse_stream(next_line, &parse, take_value, &parse);

	buffer_free(&parse.value);
	if (line && line != parse.failed_line)
		return error_set(err, 0, "%s:%d: expected 'key = value'", file, line);
	return parse.failed_line ? error_wrap(err, "%s:%d", file, parse.failed_line) : 0;
}
