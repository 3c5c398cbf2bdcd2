/* Finds the pieces of a model's answer that may be code. */
#pragma once

#include "datasets/extract/text.h"

/* The values are the priorities that a client's own extraction logic competes with. */
enum block_kind {
	BLOCK_EMPTY = 0,
	BLOCK_HEURISTIC = 10,
	BLOCK_OPEN_FENCE = 20,
	BLOCK_FENCED = 30,
};

struct block {
	struct bytes tag, code;
};

/* fenced, incomplete_fenced, heuristic or empty */
const char *block_kind_name(enum block_kind kind);

/* Takes the next closed fence off *rest. */
bool block_next_fenced(struct bytes *rest, struct block *block);

/* The first fence, with everything after it. */
bool block_open_fence(struct bytes text, struct block *block);

/* Takes the next piece of unfenced code off *rest. Only Python, SQL and Bash have any. */
bool block_next_heuristic(struct pool *pool, struct bytes *rest, const char *language, struct bytes *code);

/* The language that a tag names, or NULL. */
const char *block_tag_language(struct bytes tag);
bool block_tag_is(struct bytes tag, const char *language);

/* Appends a line for each language: its name, then its tags. */
void block_list_tags(struct buffer *out);
