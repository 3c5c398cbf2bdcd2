/* Decimal numbers in a program's output, of any length. */
#pragma once

#include "datasets/judge/compare.h"

/* False unless both words are decimal numbers ("nan", "inf" and hexadecimal are not) and they match. */
bool numbers_match(struct bytes actual, struct bytes expected, struct tolerance tolerance);
