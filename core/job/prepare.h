/* A language's prepared files, such as a precompiled header: built once, in a sandbox, from no tenant's input. */
#pragma once

#include "core/config/config.h"

/* Builds them unless they are there for the toolchain as it now is. Returns 1 if it built them, else 0 or -1. */
int prepare_language(const struct config *config, const struct language *language, struct error *err);

/* Keeps doing that for every language, on a thread of its own, wherever jobs run and prepare_languages is on. */
void prepare_in_background(const struct config *config);
