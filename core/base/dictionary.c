#include "core/base/dictionary.h"

#include <stdlib.h>
#include <sys/random.h>

#define FIRST_CAPACITY 16
#define FETCH_AHEAD 16

struct dictionary_slot {
	uint32_t hash, number;
};

/* Secret, so that nobody can choose words that collide. */
static uint64_t keys[2] = {0x9e3779b97f4a7c15, 0xc2b2ae3d27d4eb4f};

__attribute__((constructor)) static void choose_keys(void)
{
	uint64_t random[2];

	if (getrandom(random, sizeof random, GRND_NONBLOCK) == sizeof random)
		memcpy(keys, random, sizeof keys);
}

static uint64_t mix(uint64_t state, uint64_t piece)
{
	unsigned __int128 product = (unsigned __int128)(state ^ piece) * (keys[1] | 1);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* A search hashes a million words, for which libsodium's short hash would take a fifth of its time allowed. */
static uint32_t hash_of(struct bytes word)
{
	uint64_t state = mix(keys[0], word.size), piece;
	size_t at = 0;

	for (; at + sizeof piece <= word.size; at += sizeof piece) {
		memcpy(&piece, word.data + at, sizeof piece);
		state = mix(state, piece);
	}
	for (piece = 0; at < word.size; at++)
		piece = piece << 8 | (unsigned char)word.data[at];
	return (uint32_t)mix(mix(state, piece), keys[0]);
}

/* The word's slot, or the empty one where it belongs. */
static struct dictionary_slot *slot_of(const struct dictionary *dictionary, struct bytes word, uint32_t hash)
{
	for (uint32_t at = hash;; at++) {
		struct dictionary_slot *slot = &dictionary->slots[at & (dictionary->capacity - 1)];

		if (!slot->number ||
		    (slot->hash == hash && bytes_equal(dictionary_word(dictionary, slot->number), word)))
			return slot;
	}
}

static bool grow(struct dictionary *dictionary)
{
	uint32_t capacity = dictionary->capacity ? 2 * dictionary->capacity : FIRST_CAPACITY;
	struct dictionary_slot *slots = calloc(capacity, sizeof *slots);

	if (!slots)
		return false;
	for (uint32_t i = 0; i < dictionary->capacity; i++) {
		uint32_t at = dictionary->slots[i].hash;

		if (!dictionary->slots[i].number)
			continue;
		while (slots[at & (capacity - 1)].number)
			at++;
		slots[at & (capacity - 1)] = dictionary->slots[i];
	}
	free(dictionary->slots);
	dictionary->slots = slots;
	dictionary->capacity = capacity;
	return true;
}

uint32_t dictionary_find(const struct dictionary *dictionary, struct bytes word)
{
	return dictionary->count ? slot_of(dictionary, word, hash_of(word))->number : 0;
}

static uint32_t add(struct dictionary *dictionary, struct bytes word, uint32_t hash)
{
	dictionary->failed = dictionary->failed || dictionary->text.size + word.size > INT32_MAX ||
			     (dictionary->count >= dictionary->capacity / 4 && !grow(dictionary));
	if (dictionary->failed)
		return 0;
	uint32_t end = (uint32_t)(dictionary->text.size + word.size + 1);
	struct dictionary_slot *slot = slot_of(dictionary, word, hash);

	if (slot->number)
		return slot->number;
	buffer_append(&dictionary->text, word.data, word.size);
	buffer_append(&dictionary->text, "", 1);
	buffer_append(&dictionary->ends, &end, sizeof end);
	dictionary->failed = dictionary->text.failed || dictionary->ends.failed;
	if (!dictionary->failed)
		*slot = (struct dictionary_slot){hash, ++dictionary->count};
	return slot->number;
}

uint32_t dictionary_add(struct dictionary *dictionary, struct bytes word)
{
	return add(dictionary, word, hash_of(word));
}

/* Most of a look-up is the wait for its slot to come from memory. */
void dictionary_add_all(struct dictionary *dictionary, const char *text, const uint32_t *ends, uint32_t count,
			uint32_t most, uint32_t *numbers)
{
	for (uint32_t i = 0; i < count; i++)
		numbers[i] = hash_of(dictionary_word_in(text, ends, i + 1));
	for (uint32_t i = 0; i < count; i++) {
		struct bytes word = dictionary_word_in(text, ends, i + 1);

		if (dictionary->capacity && i + FETCH_AHEAD < count)
			__builtin_prefetch(&dictionary->slots[numbers[i + FETCH_AHEAD] & (dictionary->capacity - 1)]);
		numbers[i] = !dictionary->count || dictionary->count < most
				     ? add(dictionary, word, numbers[i])
				     : slot_of(dictionary, word, numbers[i])->number;
	}
}

void dictionary_free(struct dictionary *dictionary)
{
	buffer_free(&dictionary->text);
	buffer_free(&dictionary->ends);
	free(dictionary->slots);
	*dictionary = (struct dictionary){0};
}
