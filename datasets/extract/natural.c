#include "datasets/extract/natural.h"

#include "datasets/extract/blocks.h"
#include "datasets/extract/braces.h"

#define NOTHING TEXT("NaN")

/* The text from the earliest keyword of the first group that has one. Groups and the list end with NULL. */
static bool from_keyword(struct bytes text, const char *const *keywords, struct bytes *found)
{
	for (; *keywords; keywords++) {
		size_t earliest = TEXT_ABSENT;

		for (; *keywords; keywords++) {
			size_t at = text_find(text, *keywords);

			earliest = at < earliest ? at : earliest;
		}
		if (earliest != TEXT_ABSENT) {
			*found = text_from(text, earliest);
			return true;
		}
	}
	return false;
}

static bool next_tagged(struct bytes *rest, const char *tag, struct bytes *code)
{
	struct block block;

	while (block_next_fenced(rest, &block))
		if (text_is(block.tag, tag)) {
			*code = block.code;
			return true;
		}
	return false;
}

static struct bytes python_code(struct bytes text)
{
	static const char *const keywords[] = {"from ", "import ", NULL, "class ", NULL, "def ", NULL, NULL};
	struct bytes code = text_after(text, "[Python]");
	bool tagged = text_has(text, FENCE "python");

	if (text_has(code, "[/Python]")) {
		code = text_before(code, "[/Python]");
		return tagged && text_has(code, FENCE) ? NOTHING : text_before(code, FENCE);
	}
	if (text_has(text, FENCE))
		return next_tagged(&text, tagged ? "python" : "", &code) ? code : NOTHING;
	return from_keyword(text, keywords, &code) ? code : NOTHING;
}

struct bytes natural_python(struct pool *pool, struct bytes text)
{
	return text_fill(pool, "import pytest\n{}", python_code(text));
}

struct bytes natural_java(struct pool *pool, struct bytes text)
{
	static const char *const keywords[] = {"import ", NULL, "public ", "interface ", "class ", NULL, NULL};
	static const char *const tags[] = {"java", "Java", ""};
	struct bytes code = text_after(text, "[Java]");
	struct buffer pieces = {0};

	if (code.size)
		return text_has(code, "[/Java]") ? text_before(code, "[/Java]") : NOTHING;
	if (!text_has(text, FENCE)) {
		size_t end = from_keyword(text, keywords, &code) ? text_find_last(code, "}") : TEXT_ABSENT;

		return end == TEXT_ABSENT ? NOTHING : text_until(code, end + 1);
	}
	for (size_t i = 0; i < COUNT(tags); i++)
		for (struct bytes rest = text; next_tagged(&rest, tags[i], &code);) {
			buffer_append_text(&pieces, pieces.size ? "\n\n" : "");
			text_append(&pieces, code);
		}
	return pool_keep(pool, &pieces);
}

bool java_next_type(struct bytes *rest, struct java_type *type)
{
	const char *start = rest->data;
	size_t depth = 0;

	type->name = TEXT("");
	while (rest->size) {
		if (braces_skip_opaque(rest))
			continue;
		struct bytes word = text_take_word(rest);

		if (word.size && !depth && !type->name.size && text_among(word, "class interface enum record")) {
			*rest = text_trim_start(*rest);
			type->name = text_take_word(rest);
		}
		if (word.size)
			continue;
		char c = *rest->data;

		*rest = text_from(*rest, 1);
		depth += c == '{' || c == '(';
		depth -= depth && (c == '}' || c == ')');
		if (!depth && c == ';') {
			start = rest->data;
			type->name = TEXT("");
		} else if (!depth && c == '}' && type->name.size) {
			type->declaration = text_trim(text_between(start, rest->data));
			return true;
		}
	}
	return false;
}

struct bytes java_imports(struct pool *pool, struct bytes source)
{
	struct buffer out = {0};
	struct bytes line;

	while (text_next_line(&source, &line)) {
		line = text_trim(line);
		if (!text_starts(line, "import ") || !text_has(line, ";"))
			continue;
		text_append(&out, text_before(line, ";"));
		buffer_append_text(&out, ";\n");
	}
	return pool_keep(pool, &out);
}
