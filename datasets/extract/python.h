/* The little that extraction has to know of Python's syntax. */
#pragma once

#include "datasets/extract/names.h"

/* Takes one logical line, with its newline: brackets, strings and backslashes continue it. */
struct bytes python_take_line(struct bytes *rest);

struct statement {
	struct bytes notes;         /* the comments and blank lines above it */
	struct bytes text;          /* from its first decorator to its last indented line, with any `else` */
	struct bytes head;          /* its first logical line after the decorators */
	struct bytes keyword, name; /* its first word, `async` aside; and what it defines or assigns to, if anything */
};

/* Take the next statement at the top level, and in a block that is indented by `margin`. */
bool python_next_statement(struct bytes *rest, struct statement *statement);
bool python_next_statement_at(struct bytes *rest, struct bytes margin, struct statement *statement);
bool python_is_definition(const struct statement *statement); /* def or class */
bool python_is_import(const struct statement *statement);

/* Where the last function or class at the top level ends, or 0; and whether nothing follows that. */
size_t python_definitions_end(struct bytes code);
bool python_ends_with_definition(struct bytes code);

/* The functions and classes, at any depth, and the names that a lambda is assigned to. */
struct names python_definitions(struct arena *arena, struct bytes code);

/* The names that the code gives a value to, in any scope; and the others that it uses. */
struct names python_bound_names(struct arena *arena, struct bytes code);
struct names python_free_names(struct arena *arena, struct bytes code);
/* What tests need of an answer: their free names, and those that they import from a module, which may be it. */
struct names python_needed_names(struct arena *arena, struct bytes tests);

/* Whether it has a `return` or `yield` that is in no function of its own. */
bool python_is_body(struct bytes code);

/* Whether a bracket or a long string is left open at its end. */
bool python_is_unfinished(struct bytes code);

/* Whether two operands stand side by side, as the words of a sentence do and those of a statement cannot. */
bool python_has_phrase(struct bytes line);

/* Whether each `needle` is in a string or a comment. */
bool python_quotes_every(struct bytes code, const char *needle);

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
struct bytes python_with_preamble(struct arena *arena, struct bytes preamble, struct bytes code);
