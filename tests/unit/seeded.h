/* A repeatable stream of numbers for property tests. */
#pragma once

#include <stdint.h>

static inline uint32_t seeded_below(uint64_t *state, uint32_t bound)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*state >> 33) % bound;
}
