#include "datasets/judge/witness.h"

#include "datasets/text/text.h"

#include <stdlib.h>

#define SHARED_BYTES ((int64_t)256 * 1024)
#define LEAST_BYTES 1024
#define MOST_BYTES 16384
#define ACCEPTED_BYTES 512
/* A passage would rather begin with a line, if one begins this soon. */
#define LINE_SEARCH_BYTES 200

size_t witness_share(size_t case_count)
{
	return (size_t)min64(MOST_BYTES, max64(LEAST_BYTES, SHARED_BYTES / max64((int64_t)case_count, 1)));
}

static size_t start_of_character(struct bytes text, size_t at)
{
	for (int i = 0; i < 3 && at && at < text.size && ((unsigned char)text.data[at] & 0xC0) == 0x80; i++)
		at--;
	return at;
}

struct passage witness_passage(struct bytes text, size_t at, size_t most)
{
	size_t start = 0, end = text.size;

	at = at < text.size ? at : text.size;
	if (text.size > most) {
		start = at < most * 3 / 4 ? 0 : (size_t)min64((int64_t)(at - most / 2), (int64_t)(text.size - most));
		end = start_of_character(text, start + most);
	}
	if (start) {
		size_t newline = text_find(
			(struct bytes){text.data + start - 1, (size_t)min64(LINE_SEARCH_BYTES, (int64_t)(at - start))},
			"\n");

		start = newline == TEXT_ABSENT ? start_of_character(text, start) : start + newline;
	}
	return (struct passage){
		{text.data ? text.data + start : NULL, end - start}, start, text.size, MISMATCH_NOWHERE};
}

static struct passage around(struct bytes text, size_t at, bool differs, size_t most)
{
	struct passage passage = witness_passage(text, differs ? at : 0, most);

	if (differs)
		passage.mark = start_of_character(text, at < text.size ? at : text.size) - passage.start;
	return passage;
}

static size_t start_of_value(struct bytes json, size_t at)
{
	while (at && at <= json.size && !memchr("[]{},: ", json.data[at - 1], sizeof "[]{},: " - 1))
		at--;
	return at;
}

/* A comparison stops at the start of a word, or at the end of a value. Either may be longer than a passage. */
static struct mismatch first_differing_bytes(enum case_kind kind, struct bytes answer, struct bytes expected,
					     struct mismatch at)
{
	if (!answer.data || !expected.data)
		return at;
	if (kind == CASE_FUNCTION)
		at = (struct mismatch){start_of_value(answer, at.actual), start_of_value(expected, at.expected)};
	while (at.actual < answer.size && at.expected < expected.size && !text_is_space(answer.data[at.actual]) &&
	       answer.data[at.actual] == expected.data[at.expected])
		at = (struct mismatch){at.actual + 1, at.expected + 1};
	return at;
}

static struct bytes unless_empty(const struct buffer *text)
{
	return text->size ? buffer_bytes(text) : (struct bytes){0};
}

struct witness *witness_take(const struct judge_case *test, struct bytes answer, const struct case_outcome *outcome,
			     size_t most)
{
	const struct difference *difference = &outcome->difference;
	const struct step *run = &outcome->result.run;
	bool differs = outcome->verdict == VERDICT_WRONG_ANSWER && difference->line,
	     printed_answer = answer.data && test->kind == CASE_STDIN && !outcome->answered_in_file;
	struct bytes expected = answer.data ? (test->expected.data ? test->expected : TEXT("")) : (struct bytes){0};
	struct mismatch at =
		differs ? first_differing_bytes(test->kind, answer, expected, difference->at) : difference->at;
	size_t size = 0;

	most = outcome->verdict == VERDICT_ACCEPTED ? ACCEPTED_BYTES : most;

	/* A traceback is at the end. */
	const struct witness borrowed = {
		{
			[WITNESS_INPUT] = witness_passage(test->input, 0, most),
			[WITNESS_EXPECTED] = around(expected, at.expected, differs, most),
			[WITNESS_ACTUAL] = around(answer, at.actual, differs, most),
			[WITNESS_STDOUT] =
				witness_passage(printed_answer ? (struct bytes){0} : unless_empty(&run->out), 0, most),
			[WITNESS_STDERR] = witness_passage(unless_empty(&run->err), SIZE_MAX, most),
			[WITNESS_MESSAGE] = witness_passage(unless_empty(&outcome->message), 0, most),
		},
		differs ? difference->line : 0,
	};

	for (size_t i = 0; i < WITNESS_TEXT_COUNT; i++)
		size += borrowed.passages[i].text.size;

	struct witness *witness = malloc(sizeof *witness + size);

	if (!witness)
		return NULL;
	*witness = borrowed;
	char *next = witness->data;

	for (struct passage *passage = witness->passages; passage < witness->passages + WITNESS_TEXT_COUNT; passage++) {
		if (!passage->text.data)
			continue;
		passage->text.data = memcpy(next, passage->text.data, passage->text.size);
		next += passage->text.size;
	}
	return witness;
}
