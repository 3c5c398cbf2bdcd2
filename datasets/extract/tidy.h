/* What each language's answer loses before it is joined with tests: mostly its own entry point. */
#pragma once

#include "datasets/extract/text.h"

struct bytes tidy_v1(struct pool *pool, struct bytes code, const char *language);
struct bytes tidy_v2(struct pool *pool, struct bytes code, const char *language, unsigned options);
struct bytes tidy_examples(struct bytes code);
