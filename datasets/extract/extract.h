/* Sandbox Fusion's three ways of choosing and tidying the code in an answer. All take linear time. */
#pragma once

#include "datasets/extract/blocks.h"

struct extraction {
	struct bytes code;
	enum block_kind kind;
	bool in_language; /* extract_pick(): the block is known to be in the language that was asked for */
};

enum extract_options {
	EXTRACT_ALL = 1,          /* join the blocks, instead of taking the first */
	EXTRACT_EXACT = 2,        /* prefer fences that are tagged with the language */
	EXTRACT_INNER = 4,        /* Java and C#: only the first static method */
	EXTRACT_KEEP_PACKAGE = 8, /* Go */
};

/* Among the best kind of block present, the first in `language`, or else the first. Nothing is tidied. */
struct extraction extract_pick(struct pool *pool, struct bytes text, const char *language);

/* Fusion's first extractor: any tag will do, and the answer's own entry point and examples are removed. */
struct extraction extract_v1(struct pool *pool, struct bytes text, const char *language, unsigned options);

/* Its second, which knows more languages and all of the options. */
struct extraction extract_v2(struct pool *pool, struct bytes text, const char *language, unsigned options);

/* The removals of extract_v1(), for code that was chosen otherwise. */
struct bytes extract_tidy(struct pool *pool, struct bytes code, const char *language);

/* Moves a Go program's package and import lines to its top, each once. */
struct bytes extract_merge_go(struct pool *pool, struct bytes program);
