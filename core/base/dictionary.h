/* Numbers the distinct words that it is given, from 1, in the order of their first coming. */
#pragma once

#include "core/base/buffer.h"

#include <stdint.h>

/* Starts zeroed. A failed allocation sets `failed`, and no word is added after that. */
struct dictionary {
	struct buffer text; /* the words, each followed by a NUL */
	struct buffer ends; /* a uint32_t for each: where the next one starts */
	uint32_t count;
	bool failed;

	struct dictionary_slot *slots;
	uint32_t capacity;
};

#define auto_dictionary __attribute__((cleanup(dictionary_free)))

/* These give the word's number, or 0 for none. */
uint32_t dictionary_find(const struct dictionary *dictionary, struct bytes word);
uint32_t dictionary_add(struct dictionary *dictionary, struct bytes word);

/* The same for `count` words, laid out as a dictionary's own, and faster. Once the dictionary
 * holds `most`, they are only looked for. */
void dictionary_add_all(struct dictionary *dictionary, const char *text, const uint32_t *ends, uint32_t count,
			uint32_t most, uint32_t *numbers);

/* A word from a dictionary's `text` and `ends`, or from copies of them. */
static inline struct bytes dictionary_word_in(const char *text, const uint32_t *ends, uint32_t number)
{
	uint32_t start = number > 1 ? ends[number - 2] : 0;

	return (struct bytes){text + start, ends[number - 1] - start - 1};
}

/* It lasts until another is added. */
static inline struct bytes dictionary_word(const struct dictionary *dictionary, uint32_t number)
{
	return dictionary_word_in(dictionary->text.data, (const uint32_t *)dictionary->ends.data, number);
}

/* Leaves it empty and ready for use. */
void dictionary_free(struct dictionary *dictionary);
