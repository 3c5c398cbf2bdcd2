#include "datasets/extract/assertions.h"

#include "core/base/pattern.h"
#include "datasets/extract/lines.h"
#include "datasets/extract/python.h"

/* A loop of assertions is one. HumanEval has `assert True` as a heading, which tests nothing. */
static bool is_assertion(const struct statement *statement)
{
	return !python_is_definition(statement) && !python_quotes_every(statement->text, "assert") &&
	       pattern_matches(
		       "(?m)(?:^|[:;])[ \\t]*(?:[\\w.]+\\.)?assert(?![ \\t]+True[ \\t]*(?:[,#\\r]|$))(?:\\b|\\w+\\()",
		       statement->text);
}

/* Returns whether the block has any. */
static bool find_in(struct assertions *found, struct bytes block, struct bytes margin)
{
	struct statement statement;

	found->block = block;
	while (python_next_statement_at(&block, margin, &statement)) {
		if (!is_assertion(&statement))
			continue;
		if (found->count == ASSERTIONS_MOST) {
			found->count = 0;
			return true;
		}
		found->each[found->count++] = statement.text;
	}
	return found->count;
}

struct assertions assertions_find(struct bytes source)
{
	struct assertions found = {.source = source};
	struct statement statement, first;
	bool has_any = find_in(&found, source, TEXT(""));

	while (!has_any && python_next_statement(&source, &statement)) {
		struct bytes body = text_between(text_end(statement.head), text_end(statement.text)), rest = body;

		if (python_is_definition(&statement) && text_is(statement.name, "check") &&
		    python_next_statement(&rest, &first))
			has_any = find_in(&found, body, line_margin(first.head));
	}
	return found;
}

struct bytes assertions_alone(struct arena *arena, const struct assertions *found, size_t index)
{
	const char *at = found->source.data;
	struct buffer out = {0};
	struct bytes line;

	for (size_t i = 0; i < index; i++) {
		text_append(&out, text_between(at, found->each[i].data));
		for (struct bytes rest = found->each[i]; text_next_line(&rest, &line);)
			buffer_append_text(&out, "\n");
		at = text_end(found->each[i]);
	}
	text_append(&out, text_between(at, text_end(found->each[index])));
	text_append(&out, text_between(text_end(found->block), text_end(found->source)));
	return arena_keep(arena, &out);
}
