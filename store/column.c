/* Numbers are stored as an array of doubles. Words are stored as their count, where each one ends, the records' codes,
 * and their text, which is the order that keeps each part aligned. All is in the machine's byte order. */
#include "store/column.h"

static const uint16_t no_codes[BLOCK_RECORDS];
static const double no_numbers[BLOCK_RECORDS];

void column_encode(const uint16_t *codes, size_t records, const struct dictionary *words, struct buffer *out)
{
	if (!words->count)
		return;
	buffer_append(out, &words->count, sizeof words->count);
	buffer_append(out, words->ends.data, words->ends.size);
	buffer_append(out, codes, records * sizeof *codes);
	buffer_append(out, words->text.data, words->text.size);
}

static bool decode_words(struct column *column, size_t records)
{
	const uint32_t *head = (const uint32_t *)column->stored.data;
	size_t size = column->stored.size;

	if (size < sizeof *head || *head > records)
		return !size;
	size_t text_start = (1 + *head) * sizeof *head + records * sizeof *column->codes;

	if (size < text_start)
		return false;
	const uint32_t *ends = head + 1;
	const uint16_t *codes = (const uint16_t *)(ends + *head);
	const char *text = column->stored.data + text_start;
	uint16_t highest = 0;

	for (uint32_t i = 0, start = 0; i < *head; start = ends[i++])
		if (ends[i] <= start || ends[i] > size - text_start || text[ends[i] - 1])
			return false;
	for (size_t i = 0; i < records; i++)
		highest = codes[i] > highest ? codes[i] : highest;
	if (highest > *head)
		return false;
	*column = (struct column){column->stored, codes, *head, ends, text, no_numbers};
	return true;
}

bool column_decode(struct column *column, const char *name, size_t records)
{
	*column = (struct column){.stored = column->stored, .codes = no_codes, .numbers = no_numbers};
	if (column->stored.failed || records > BLOCK_RECORDS)
		return false;
	if (strcmp(name, COLUMN_CREATED) != 0 && strcmp(name, COLUMN_SCORE) != 0)
		return decode_words(column, records);
	if (column->stored.size != records * sizeof *column->numbers)
		return false;
	column->numbers = (const double *)column->stored.data;
	return true;
}

void column_free(struct column *column)
{
	buffer_free(&column->stored);
}
