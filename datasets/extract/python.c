#include "datasets/extract/python.h"

#include <ctype.h>

/* The rest of the text after a string that starts at its first character. */
static struct bytes skip_string(struct bytes text)
{
	char quote[4] = {*text.data, *text.data, *text.data};

	if (!text_skip(&text, quote)) {
		quote[1] = '\0';
		text = text_from(text, 1);
	}
	while (text.size && !text_skip(&text, quote)) {
		if (*text.data == '\n' && !quote[1])
			break;
		text = text_from(text, *text.data == '\\' && text.size > 1 ? 2 : 1);
	}
	return text;
}

static size_t depth_after(size_t depth, char c)
{
	return depth + (c == '(' || c == '[' || c == '{') - (depth && (c == ')' || c == ']' || c == '}'));
}

/* Takes a string or a comment, if one starts there. */
static bool skip_opaque(struct bytes *rest)
{
	char c = *rest->data;

	if (c == '"' || c == '\'')
		*rest = skip_string(*rest);
	else if (c == '#')
		*rest = text_from(*rest, text_before(*rest, "\n").size);
	return c == '"' || c == '\'' || c == '#';
}

struct bytes python_take_line(struct bytes *rest)
{
	const char *start = rest->data;
	size_t depth = 0;

	while (rest->size) {
		char c = *rest->data;

		if (skip_opaque(rest) || (c == '\\' && (text_skip(rest, "\\\n") || text_skip(rest, "\\\r\n"))))
			continue;
		*rest = text_from(*rest, 1);
		depth = depth_after(depth, c);
		if (c == '\n' && !depth)
			break;
	}
	return text_between(start, rest->data);
}

static bool is_note(struct bytes line)
{
	line = text_trim_start(text_before(line, "\n"));
	return !line.size || *line.data == '#';
}

static void skip_notes(struct bytes *rest)
{
	struct bytes line;

	while (rest->size && is_note(*rest))
		text_next_line(rest, &line);
}

/* Takes the first word, which for `async def` is "def". */
static struct bytes take_keyword(struct bytes *line)
{
	*line = text_trim_start(*line);
	if (text_skip(line, "async "))
		*line = text_trim_start(*line);

	struct bytes keyword = text_take_word(line);

	*line = text_trim_start(*line);
	return keyword;
}

/* What precedes the `=` of an assignment, or nothing. */
static struct bytes assigned_part(struct bytes line)
{
	size_t at = python_find_operator(line, "=");
	struct bytes rest = line;

	if (at == TEXT_ABSENT || !at || text_starts(text_from(line, at), "==") ||
	    text_span(text_from(line, at - 1), "!<>") ||
	    text_among(take_keyword(&rest), "if elif else for while with try except finally assert def class return"))
		return TEXT("");
	return text_until(line, at);
}

static bool continues_statement(struct bytes rest, struct bytes margin)
{
	if (rest.size <= margin.size || !bytes_equal(text_until(rest, margin.size), margin))
		return false;
	rest = text_from(rest, margin.size);
	return text_is_space(*rest.data) || text_among(text_take_word(&rest), "else elif except finally");
}

bool python_next_statement(struct bytes *rest, struct statement *statement)
{
	return python_next_statement_at(rest, TEXT(""), statement);
}

bool python_next_statement_at(struct bytes *rest, struct bytes margin, struct statement *statement)
{
	const char *start = rest->data;

	skip_notes(rest);
	*statement = (struct statement){.notes = text_between(start, rest->data), .text = text_until(*rest, 0)};
	do {
		skip_notes(rest);
		statement->head = python_take_line(rest);
	} while (text_starts(statement->head, "@") && rest->size);
	for (struct bytes ahead = *rest; skip_notes(&ahead), continues_statement(ahead, margin); *rest = ahead)
		python_take_line(&ahead);
	statement->text = text_between(statement->text.data, rest->data);

	struct bytes after = statement->head;

	statement->keyword = take_keyword(&after);
	if (python_is_definition(statement))
		statement->name = text_take_word(&after);
	else
		statement->name = assigned_part(statement->head).size ? statement->keyword : TEXT("");
	return statement->text.size > 0;
}

bool python_is_definition(const struct statement *statement)
{
	return text_among(statement->keyword, "def class");
}

bool python_is_import(const struct statement *statement)
{
	return text_among(statement->keyword, "import from");
}

size_t python_definitions_end(struct bytes code)
{
	struct statement statement;
	size_t end = 0;

	for (struct bytes rest = code; python_next_statement(&rest, &statement);)
		end = python_is_definition(&statement) ? code.size - rest.size : end;
	return end;
}

bool python_ends_with_definition(struct bytes code)
{
	size_t end = python_definitions_end(code);

	code = text_from(code, end);
	skip_notes(&code);
	return end && !code.size;
}

struct names python_definitions(struct arena *arena, struct bytes code)
{
	struct buffer list = {0};
	struct bytes line;

	/* By physical lines, so that a bracket that a draft left open hides nothing. */
	while (text_next_line(&code, &line)) {
		struct bytes keyword = take_keyword(&line);

		if (text_among(keyword, "def class"))
			names_add(&list, text_take_word(&line));
		else if (text_skip(&line, "=") && text_starts(text_trim_start(line), "lambda"))
			names_add(&list, keyword);
	}
	return names_seal(arena, &list);
}

/* Takes the next word that is outside strings and comments, and is no attribute. */
static bool next_name(struct bytes *rest, struct bytes *name)
{
	bool attribute = false;

	while (rest->size) {
		if (skip_opaque(rest))
			continue;
		*name = text_take_word(rest);
		if (name->size && !attribute)
			return true;
		attribute = !name->size && *rest->data == '.';
		*rest = text_from(*rest, !name->size);
	}
	return false;
}

static void add_names(struct buffer *list, struct bytes code)
{
	struct bytes name;

	while (next_name(&code, &name))
		names_add(list, name);
}

/* A header's other words are annotations and defaults, which it only uses. */
static void add_parameters(struct buffer *list, struct bytes header)
{
	struct bytes name;

	for (const char *start = header.data; next_name(&header, &name); start = header.data) {
		struct bytes gap = text_trim_end(text_between(start, name.data));

		if (!gap.size || (text_span(text_from(gap, gap.size - 1), "(,*") && !text_has(gap, "[")))
			names_add(list, name);
	}
}

static void add_bound(struct buffer *list, struct bytes line)
{
	struct bytes rest = line, keyword = take_keyword(&rest), name, targets = assigned_part(line);
	bool binding = false;

	if (text_is(keyword, "def"))
		add_parameters(list, text_before(rest, "->"));
	else if (text_is(keyword, "class"))
		names_add(list, text_take_word(&rest));
	else if (text_among(keyword, "import from"))
		add_names(list, text_after(line, "import"));
	else if (!text_has(targets, "[") && !text_has(targets, "."))
		add_names(list, text_before(targets, ":"));
	while (next_name(&line, &name)) {
		if (binding && !text_is(name, "in"))
			names_add(list, name);
		binding = text_among(name, "for as") || (binding && text_starts(line, ","));
	}
}

struct names python_bound_names(struct arena *arena, struct bytes code)
{
	struct buffer list = {0};

	while (code.size)
		add_bound(&list, python_take_line(&code));
	return names_seal(arena, &list);
}

struct names python_free_names(struct arena *arena, struct bytes code)
{
	struct buffer list = {0};
	struct names bound = python_bound_names(arena, code);
	struct bytes name;

	while (next_name(&code, &name))
		if (!isdigit((unsigned char)*name.data) && !names_have(bound, name) &&
		    !text_among(name, "import from as assert if for in print"))
			names_add(&list, name);
	return names_seal(arena, &list);
}

struct names python_needed_names(struct arena *arena, struct bytes tests)
{
	struct buffer imported = {0};

	for (struct bytes rest = tests; rest.size;) {
		struct bytes line = python_take_line(&rest);

		if (text_is(take_keyword(&line), "from"))
			add_names(&imported, text_after(line, "import"));
	}
	return names_union(arena, python_free_names(arena, tests), names_seal(arena, &imported));
}

bool python_is_body(struct bytes code)
{
	size_t function_margin = SIZE_MAX;

	for (skip_notes(&code); code.size; skip_notes(&code)) {
		struct bytes line = python_take_line(&code);
		size_t margin = text_span(line, " \t");
		struct bytes keyword = take_keyword(&line);

		if (margin > function_margin)
			continue;
		function_margin = text_is(keyword, "def") ? margin : SIZE_MAX;
		if (text_among(keyword, "return yield"))
			return true;
	}
	return false;
}

bool python_is_unfinished(struct bytes code)
{
	size_t depth = 0;

	while (code.size) {
		struct bytes start = code;

		if (!skip_opaque(&code)) {
			depth = depth_after(depth, *code.data);
			code = text_from(code, 1);
		} else if (!code.size && *start.data != '#' &&
			   (start.size == 1 || text_end(start)[-1] != *start.data)) {
			return true;
		}
	}
	return depth > 0;
}

bool python_has_phrase(struct bytes line)
{
	static const char keywords[] =
		"and as assert async await case class def del elif else except for from global "
		"if import in is lambda match nonlocal not or print raise return while with yield";
	bool after_operand = false;

	while ((line = text_trim_start(line)).size) {
		struct bytes word = text_take_word(&line);
		bool operand = word.size && !text_among(word, keywords) && !text_span(line, "\"'");

		if (operand && after_operand)
			return true;
		after_operand = operand || (!word.size && text_starts(line, ")"));
		if (!word.size && !skip_opaque(&line))
			line = text_from(line, 1);
	}
	return false;
}

bool python_quotes_every(struct bytes code, const char *needle)
{
	while (code.size && !text_starts(code, needle))
		if (!skip_opaque(&code))
			code = text_from(code, 1);
	return !code.size;
}

struct bytes python_indented_part(struct bytes text)
{
	struct bytes rest = text;

	/* The first line continues the prompt, wherever it starts. */
	python_take_line(&rest);
	while (rest.size && (text_is_space(*rest.data) || *rest.data == '#'))
		python_take_line(&rest);
	return rest.size ? text_between(text.data, rest.data - 1) : text;
}

size_t python_find_operator(struct bytes code, const char *sign)
{
	size_t depth = 0;

	for (struct bytes rest = code; rest.size;) {
		char c = *rest.data;

		if (!depth && text_starts(rest, sign))
			return code.size - rest.size;
		depth = depth_after(depth, c);
		rest = c == '"' || c == '\'' ? skip_string(rest) : text_from(rest, 1);
	}
	return TEXT_ABSENT;
}

struct bytes python_tested_name(struct bytes assertion)
{
	static const char wrappers[] = "abs all any bool dict float frozenset int isinstance len list max min range "
				       "repr round set sorted str sum tuple type";
	struct bytes rest = assertion, first = TEXT("");

	while (rest.size) {
		bool attribute = rest.data > assertion.data && rest.data[-1] == '.';
		struct bytes word = text_take_word(&rest);

		if (!word.size) {
			rest = *rest.data == '"' || *rest.data == '\'' ? skip_string(rest) : text_from(rest, 1);
			continue;
		}
		rest = text_trim_start(rest);
		if (attribute || !text_starts(rest, "(") || text_among(word, "assert not and or in is"))
			continue;
		if (!text_among(word, wrappers))
			return word;
		if (!first.size)
			first = word;
	}
	return first;
}

static bool next_function(struct bytes *code, struct bytes *name)
{
	struct bytes line;

	while (text_next_line(code, &line))
		if (text_skip(&line, "def ")) {
			line = text_trim_start(line);
			*name = text_take_word(&line);
			return true;
		}
	return false;
}

struct bytes python_last_function(struct bytes code)
{
	struct bytes name = TEXT("");

	while (next_function(&code, &name))
		continue;
	return name;
}

bool python_defines(struct bytes code, struct bytes name)
{
	struct bytes found;

	while (next_function(&code, &found))
		if (bytes_equal(found, name))
			return true;
	return false;
}

struct bytes python_with_preamble(struct arena *arena, struct bytes preamble, struct bytes code)
{
	size_t at = text_find_last(code, "from __future__ import");

	if (at == TEXT_ABSENT || (at && code.data[at - 1] != '\n'))
		return text_fill(arena, "{}{}", preamble, code);
	at += text_before(text_from(code, at), "\n").size;
	return text_fill(arena, "{}\n{}{}", text_until(code, at), preamble, text_from(code, at));
}
