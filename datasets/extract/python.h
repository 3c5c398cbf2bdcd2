/* The little that extraction has to know of Python's syntax. */
#pragma once

#include "datasets/extract/text.h"

/* Keeps the top-level statements, each with its indented lines, and drops the prose around them. */
struct bytes python_without_prose(struct pool *pool, struct bytes text);

/* Cuts at the first line that starts in column 0 outside any bracket or string: the end of a function's body. */
struct bytes python_indented_part(struct bytes text);

/* The first `sign` that is outside strings and brackets, or TEXT_ABSENT. */
size_t python_find_operator(struct bytes code, const char *sign);

/* The function that a line of assertions is about: the first that it calls, not counting wrappers such as set(). */
struct bytes python_tested_name(struct bytes assertion);

/* The name in the last line that starts with `def`, or nothing. */
struct bytes python_last_function(struct bytes code);

/* Whether a line starts with `def NAME(`. */
bool python_defines(struct bytes code, struct bytes name);

/* Puts the preamble first, or after `from __future__`, which nothing may precede. */
struct bytes python_with_preamble(struct pool *pool, struct bytes preamble, struct bytes code);
