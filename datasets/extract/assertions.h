/* Tells apart the assertions of Python tests, which stand at the top level or else in `check`. */
#pragma once

#include "datasets/text/text.h"

#define ASSERTIONS_MOST 100

struct assertions {
	struct bytes source;
	struct bytes block; /* the part of it whose statements they are */
	struct bytes each[ASSERTIONS_MOST];
	size_t count; /* 0 if there are too many */
};

struct assertions assertions_find(struct bytes source);

/* The source without the others, and without what follows this one in its block. Its line keeps its number. */
struct bytes assertions_alone(struct arena *arena, const struct assertions *found, size_t index);
