/* NaturalCodeBench's extractors, and the splitting of Java into one file for each type. */
#pragma once

#include "datasets/extract/text.h"

/* Both give "NaN" when they find nothing. Java's pieces are joined by blank lines. */
struct bytes natural_python(struct pool *pool, struct bytes text);
struct bytes natural_java(struct pool *pool, struct bytes text);

struct java_type {
	struct bytes name, declaration;
};

/* Takes the next top-level class, interface, enum or record off *rest, with the annotations above it. */
bool java_next_type(struct bytes *rest, struct java_type *type);

/* The source's import lines. */
struct bytes java_imports(struct pool *pool, struct bytes source);
