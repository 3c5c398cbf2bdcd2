/* Strict UTF-8: no overlong forms, no surrogates, nothing above U+10FFFF. */
#pragma once

#include "core/base/buffer.h"

#include <stdint.h>

/* The length of the character that starts non-empty `text`; or, negated, of the invalid bytes there. */
int utf8_sequence(struct bytes text);

/* The length of the longest valid prefix. */
size_t utf8_valid_prefix(struct bytes text);

/* Appends `text` with U+FFFD for each invalid sequence, as Python's errors="replace" does. */
void utf8_repair(struct bytes text, struct buffer *out);

/* Returns the number of bytes written. */
size_t utf8_encode(uint32_t code_point, char out[4]);
