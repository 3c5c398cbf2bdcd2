#include "datasets/extract/extract.h"

#include "datasets/extract/tidy.h"

struct extraction extract_pick(struct pool *pool, struct bytes text, const char *language)
{
	struct extraction first = {TEXT(""), BLOCK_EMPTY, false};
	struct bytes rest = text;
	struct block block;

	while (block_next_fenced(&rest, &block)) {
		if (block_tag_is(block.tag, language))
			return (struct extraction){block.code, BLOCK_FENCED, true};
		if (first.kind == BLOCK_EMPTY)
			first = (struct extraction){block.code, BLOCK_FENCED, false};
	}
	if (first.kind == BLOCK_FENCED)
		return first;
	if (block_open_fence(text, &block))
		return (struct extraction){block.code, BLOCK_OPEN_FENCE, block_tag_is(block.tag, language)};
	if (block_next_heuristic(pool, &text, language, &block.code))
		return (struct extraction){block.code, BLOCK_HEURISTIC, true};
	return first;
}

struct gathering {
	const char *language;
	unsigned options;
	bool tag_on_next_line; /* an untagged block may start with its language, or with a second fence */
	struct buffer code;
	size_t count;
};

/* Returns whether more blocks are wanted. */
static bool gather(struct gathering *gathering, struct bytes code)
{
	if (gathering->count++)
		buffer_append_text(&gathering->code, "\n\n");
	text_append(&gathering->code, code);
	return gathering->options & EXTRACT_ALL;
}

enum tag_rule {
	TAG_SAME,
	TAG_NOT_OTHER,
	TAG_ANY,
};

static bool gather_fences(struct gathering *gathering, struct bytes text, enum tag_rule rule)
{
	struct block block;

	while (block_next_fenced(&text, &block)) {
		struct bytes first_line = text_trim(text_before(block.code, "\n"));

		if (gathering->tag_on_next_line && !block_tag_language(block.tag) &&
		    (text_skip(&first_line, FENCE) || block_tag_is(first_line, gathering->language)))
			block = (struct block){first_line, text_after(block.code, "\n")};
		if (rule == TAG_SAME && !block_tag_is(block.tag, gathering->language))
			continue;
		if (rule == TAG_NOT_OTHER && block_tag_language(block.tag))
			continue;
		if (!gather(gathering, block.code))
			break;
	}
	return gathering->count > 0;
}

static enum block_kind gather_best(struct pool *pool, struct gathering *gathering, struct bytes text)
{
	struct block block;

	/* A closed fence with the wrong tag is still better than an open one, which would take in the prose. */
	for (enum tag_rule rule = gathering->options & EXTRACT_EXACT ? TAG_SAME : TAG_ANY; rule <= TAG_ANY; rule++)
		if (gather_fences(gathering, text, rule))
			return BLOCK_FENCED;
	if (block_open_fence(text, &block)) {
		gather(gathering, block.code);
		return BLOCK_OPEN_FENCE;
	}
	while (block_next_heuristic(pool, &text, gathering->language, &block.code))
		if (!gather(gathering, block.code))
			break;
	return gathering->count ? BLOCK_HEURISTIC : BLOCK_EMPTY;
}

static struct extraction choose(struct pool *pool, struct gathering *gathering, struct bytes text)
{
	enum block_kind kind = gather_best(pool, gathering, text);

	return (struct extraction){text_replace(pool, pool_keep(pool, &gathering->code), "\r", TEXT("")), kind, false};
}

struct bytes extract_tidy(struct pool *pool, struct bytes code, const char *language)
{
	return tidy_examples(tidy_v1(pool, code, language));
}

struct extraction extract_v1(struct pool *pool, struct bytes text, const char *language, unsigned options)
{
	struct extraction found = choose(pool, &(struct gathering){.language = language, .options = options}, text);

	found.code = extract_tidy(pool, found.code, language);
	return found;
}

struct extraction extract_v2(struct pool *pool, struct bytes text, const char *language, unsigned options)
{
	struct gathering gathering = {.language = language, .options = options, .tag_on_next_line = true};
	struct extraction found = choose(pool, &gathering, text);

	found.code = tidy_v2(pool, found.code, language, options);
	if (!found.code.size && strcmp(language, "verilog") == 0)
		found.code = text;
	found.code = tidy_examples(found.code);
	return found;
}
