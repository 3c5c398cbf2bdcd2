/* Blocks in the languages that are written like C, where a brace in a string or a comment does not count. */
#pragma once

#include "datasets/extract/text.h"

/* Takes a comment, a string or a character literal off non-empty *rest, if one starts there. */
bool braces_skip_opaque(struct bytes *rest);

/* The offset just past the brace that closes the first block, or TEXT_ABSENT. */
size_t braces_end(struct bytes code);
