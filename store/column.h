/* One field of a block of records, as it is stored and as a search reads it. */
#pragma once

#include "core/base/dictionary.h"

#define BLOCK_RECORDS 4096 /* at most */

/* The names of columns are those of the API's filters: status, reason, verdict, route, language, dataset, problem,
 * episode, kept, and each label's key after this prefix. Two more hold numbers. */
#define LABEL_PREFIX "label."
#define COLUMN_CREATED "created_us"
#define COLUMN_SCORE "score" /* below zero it is unknown */

/* Starts zeroed, and may be read into again and again. */
struct column {
	struct buffer stored;

	/* Of words. Each record has a code, which is 0 for none and otherwise at most `word_count`. */
	const uint16_t *codes;
	uint32_t word_count;
	const uint32_t *ends;
	const char *text;

	const double *numbers;
};

#define auto_column __attribute__((cleanup(column_free)))

void column_encode(const uint16_t *codes, size_t records, const struct dictionary *words, struct buffer *out);

/* Sets the other members from `stored`, where nothing stands for a column without words. If that is not a column of so
 * many records, returns false and sets them as if it had no words and all its numbers were 0. */
bool column_decode(struct column *column, const char *name, size_t records);

static inline struct bytes column_word(const struct column *column, uint32_t code)
{
	return dictionary_word_in(column->text, column->ends, code);
}

void column_free(struct column *column);
