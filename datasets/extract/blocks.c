#include "datasets/extract/blocks.h"

#include "datasets/extract/python.h"

#include <strings.h>

static const struct {
	const char *language, *tags;
} tag_table[] = {
	{"python", "python Python py Python3 python3 PY"},
	{"cpp", "cpp c++ C++ Cpp CPP"},
	{"c", "c C"},
	{"csharp", "csharp c# C#"},
	{"bash", "bash Bash BASH sh shell"},
	{"javascript", "javascript Javascript JavaScript"},
	{"nodejs", "js JS"},
	{"rust", "rust Rust rs"},
	{"julia", "julia Julia jl"},
	{"sql", "sql SQL Sql"},
	{"php", "php PHP"},
	{"perl", "perl Perl PERL"},
	{"html", "html Html HTML"},
	{"verilog", "verilog Verilog VERILOG"},
	{"D", "D d"},
	{"R", "R r"},
	{"go", "go Go"},
	{"java", "java Java"},
	{"lua", "lua Lua"},
	{"ruby", "ruby Ruby"},
	{"scala", "scala Scala"},
	{"kotlin", "kotlin Kotlin"},
	{"typescript", "typescript"},
	{"racket", "racket"},
	{"swift", "swift"},
};

const char *block_kind_name(enum block_kind kind)
{
	static const char *const names[] = {"empty", "heuristic", "incomplete_fenced", "fenced"};

	return names[kind / BLOCK_HEURISTIC];
}

const char *block_tag_language(struct bytes tag)
{
	for (size_t i = 0; tag.size && i < COUNT(tag_table); i++)
		if (text_among(tag, tag_table[i].tags))
			return tag_table[i].language;
	return NULL;
}

bool block_tag_is(struct bytes tag, const char *language)
{
	for (size_t i = 0; tag.size && i < COUNT(tag_table); i++)
		if (*language == *tag_table[i].language && strcmp(language, tag_table[i].language) == 0)
			return text_among(tag, tag_table[i].tags);
	return false;
}

void block_list_tags(struct buffer *out)
{
	for (size_t i = 0; i < COUNT(tag_table); i++)
		buffer_printf(out, "%s %s\n", tag_table[i].language, tag_table[i].tags);
}

bool block_open_fence(struct bytes text, struct block *block)
{
	struct bytes rest = text_after(text, FENCE), tag = text_before(rest, "\n");

	if (tag.size == rest.size)
		return false;
	*block = (struct block){text_trim(tag), text_from(rest, tag.size + 1)};
	return true;
}

bool block_next_fenced(struct bytes *rest, struct block *block)
{
	struct block open;

	if (!block_open_fence(*rest, &open))
		return false;
	/* If nothing closes this fence, nothing closes a later one either, so one pass is enough. */
	for (struct bytes tail = open.code; text_has(tail, FENCE);) {
		struct bytes before = text_before(tail, FENCE);
		struct bytes gap = text_from(before, text_trim_end(before).size);

		tail = text_from(tail, before.size + strlen(FENCE));
		if (text_has(gap, "\n")) {
			*block = (struct block){open.tag,
						text_between(open.code.data, text_end(text_before(gap, "\n")))};
			*rest = tail;
			return true;
		}
	}
	return false;
}

static bool starts_folded(struct bytes text, const char *word)
{
	return text.size >= strlen(word) && strncasecmp(text.data, word, strlen(word)) == 0;
}

static bool opens_query(struct bytes line)
{
	if (!starts_folded(line, "with"))
		return starts_folded(line, "select");
	for (size_t at = strlen("with"); at < line.size; at++)
		if (starts_folded(text_from(line, at), "as"))
			return true;
	return false;
}

static struct bytes next_query(struct bytes *rest)
{
	struct bytes line;

	while (text_next_line(rest, &line)) {
		if (!opens_query(text_trim_start(line)))
			continue;
		struct bytes tail = text_between(line.data, text_end(*rest));

		*rest = text_after(tail, ";");
		return text_before(tail, ";");
	}
	return TEXT("");
}

bool block_next_heuristic(struct pool *pool, struct bytes *rest, const char *language, struct bytes *code)
{
	struct bytes text = *rest;

	if (strcmp(language, "sql") == 0)
		return (*code = next_query(rest)).size > 0;
	*rest = text_from(text, text.size);
	if (strcmp(language, "python") == 0)
		*code = python_without_prose(pool, text);
	else
		*code = strcmp(language, "bash") == 0 ? text : TEXT("");
	return text_trim(*code).size > 0;
}
