/* A stored column of the records' index, and a query's time. Fields: words with blanks between, and a time. */
#include "core/base/clock.h"
#include "fcgi/routes/account/moment.h"
#include "store/column.h"
#include "tests/fuzz/fuzz.h"

static void read_all(struct column *column, size_t records)
{
	for (size_t i = 0; i < records; i++) {
		REQUIRE(column->codes[i] <= column->word_count);
		if (!column->codes[i])
			continue;
		struct bytes word = column_word(column, column->codes[i]);

		REQUIRE(fuzz_is_within(word, buffer_bytes(&column->stored)) && !*text_end(word));
	}
}

static void check_column(struct bytes text, size_t damage)
{
	auto_dictionary struct dictionary dictionary = {0};
	auto_column struct column column = {0};
	struct bytes words[BLOCK_RECORDS];
	uint16_t codes[BLOCK_RECORDS];
	size_t count = 0;

	for (struct bytes rest = text; count < BLOCK_RECORDS && bytes_next_word(&rest, &words[count]); count++)
		codes[count] = (uint16_t)dictionary_add(&dictionary, words[count]);
	column_encode(codes, count, &dictionary, &column.stored);
	REQUIRE(column_decode(&column, "problem", count));
	for (size_t i = 0; i < count; i++)
		REQUIRE(dictionary_find(&dictionary, words[i]) == codes[i] &&
			bytes_equal(column_word(&column, column.codes[i]), words[i]));
	if (count)
		column.stored.data[damage % column.stored.size] = text.data[0];
	column_decode(&column, "problem", count);
	read_all(&column, count);
	column.stored.size = 0;
	text_append(&column.stored, text);
	column_decode(&column, "problem", damage % 8);
	read_all(&column, damage % 8);
}

static void check_time(const char *text)
{
	struct moment moment, again;
	char written[CLOCK_TEXT_SIZE];

	if (!moment_read(text, &moment))
		return;
	REQUIRE(moment.first_us <= moment.last_us && moment.last_us - moment.first_us < 86400 * SECOND_US);
	if (moment.first_us >= 0 && *text != '9')
		REQUIRE(moment_read(clock_format(moment.first_us, written), &again) &&
			again.first_us <= moment.first_us && moment.first_us <= again.last_us);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	auto_arena struct arena arena = {0};
	struct bytes rest = {size ? data : "", size};

	check_column(fuzz_field(&arena, &rest), size);
	check_time(text_string(&arena, fuzz_field(&arena, &rest)));
	return 0;
}
