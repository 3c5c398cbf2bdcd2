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

/* Takes one logical line, with its newline: brackets, strings and backslashes continue it. */
static struct bytes take_statement(struct bytes *rest)
{
	const char *start = rest->data;
	size_t depth = 0;

	while (rest->size) {
		char c = *rest->data;

		if (c == '"' || c == '\'') {
			*rest = skip_string(*rest);
		} else if (c == '#') {
			*rest = text_from(*rest, text_before(*rest, "\n").size);
		} else if (c != '\\' || !(text_skip(rest, "\\\n") || text_skip(rest, "\\\r\n"))) {
			*rest = text_from(*rest, 1);
			depth = depth_after(depth, c);
			if (c == '\n' && !depth)
				break;
		}
	}
	return text_between(start, rest->data);
}

/* Prose is words side by side; a statement has a keyword in front, or punctuation after its first name. */
static bool looks_like_code(struct bytes line)
{
	struct bytes rest = line, word = text_take_word(&rest), next = text_trim(rest);

	if (!word.size)
		return text_starts(line, "@") || text_starts(line, "\"\"\"") || text_starts(line, "'''");
	if (isdigit((unsigned char)*word.data))
		return false;
	if (text_among(word, "def class async if elif else for while with try except finally"))
		return text_has(next, ":") || text_has(next, "(");
	if (text_is(word, "import") || text_is(word, "from"))
		return text_has(line, "import ");
	if (text_starts(rest, "(") || text_starts(rest, "["))
		return true;
	if (text_starts(rest, "."))
		return rest.size > 1 && text_is_word(rest.data[1]) && (text_has(rest, "(") || text_has(rest, "="));
	return next.size && !text_is_word(*next.data) && text_has(next, "=") && !text_ends(next, ".");
}

struct bytes python_without_prose(struct pool *pool, struct bytes text)
{
	struct buffer out = {0};
	bool in_code = false, found = false;

	while (text.size) {
		struct bytes line = text_before(text, "\n");
		bool comment = text_starts(line, "#");

		if (line.size && !text_is_space(*line.data) && !comment)
			in_code = looks_like_code(line);
		found |= in_code;
		if (in_code || comment)
			text_append(&out, take_statement(&text));
		else
			text_next_line(&text, &line);
	}
	struct bytes code = text_trim_end(pool_keep(pool, &out));

	return found ? text_fill(pool, "{}\n", code) : TEXT("");
}

struct bytes python_indented_part(struct bytes text)
{
	struct bytes rest = text;

	/* The first line continues the prompt, wherever it starts. */
	take_statement(&rest);
	while (rest.size && (text_is_space(*rest.data) || *rest.data == '#'))
		take_statement(&rest);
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

struct bytes python_with_preamble(struct pool *pool, struct bytes preamble, struct bytes code)
{
	size_t at = text_find_last(code, "from __future__ import");

	if (at == TEXT_ABSENT || (at && code.data[at - 1] != '\n'))
		return text_fill(pool, "{}{}", preamble, code);
	at += text_before(text_from(code, at), "\n").size;
	return text_fill(pool, "{}\n{}{}", text_until(code, at), preamble, text_from(code, at));
}
