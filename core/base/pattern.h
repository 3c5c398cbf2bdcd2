/* PCRE2 with a bound on the work that one match may do, for the patterns of the language table. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"

int pattern_check(const char *pattern, struct error *err);

/* Running into the bound counts as no match. */
bool pattern_matches(const char *pattern, struct bytes text);
