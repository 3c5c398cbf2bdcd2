#include "datasets/judge/answer.h"

#include "datasets/text/text.h"

#define ELLIPSIS "..."
/* Of a long line, this much is shown before the place where it differs. */
#define CONTEXT_BYTES 40
#define SHOWN_BYTES (DIFFERENCE_BYTES - 2 * (sizeof ELLIPSIS - 1))

static int compare(const struct comparison *comparison, enum case_kind kind, struct bytes answer, struct bytes expected,
		   struct mismatch *mismatch)
{
	bool unordered = comparison->mode == COMPARE_UNORDERED;

	if (kind != CASE_FUNCTION)
		return unordered ? compare_unordered_lines(answer, expected, comparison, mismatch)
				 : compare_text_finding(answer, expected, comparison, mismatch);
	return unordered ? compare_unordered_items(answer, expected, comparison->tolerance, mismatch)
			 : compare_json_finding(answer, expected, comparison->tolerance, mismatch);
}

static bool continues_character(struct bytes text, size_t at)
{
	return at < text.size && ((unsigned char)text.data[at] & 0xC0) == 0x80;
}

/* The line that has the byte `at`, or the part of it around that byte. */
static void excerpt(struct bytes text, size_t at, bool with_newline, struct excerpt *shown)
{
	size_t start = at, end = at;

	shown->size = 0;
	if (at > text.size)
		return;
	while (end < text.size && end - at < SHOWN_BYTES && text.data[end] != '\n')
		end++;
	end += with_newline && end < text.size && text.data[end] == '\n';
	while (start > 0 && text.data[start - 1] != '\n' && (at - start < CONTEXT_BYTES || end - start < SHOWN_BYTES))
		start--;
	end = (size_t)min64((int64_t)end, (int64_t)(start + SHOWN_BYTES));

	bool cut_before = start > 0 && text.data[start - 1] != '\n';
	bool cut_after = end < text.size && text.data[end] != '\n' && (end == start || text.data[end - 1] != '\n');

	while (cut_before && start < at && continues_character(text, start))
		start++;
	while (cut_after && end > at && continues_character(text, end))
		end--;

	char *out = mempcpy(shown->text, ELLIPSIS, cut_before ? sizeof ELLIPSIS - 1 : 0);

	out = mempcpy(out, text.data + start, end - start);
	out = mempcpy(out, ELLIPSIS, cut_after ? sizeof ELLIPSIS - 1 : 0);
	shown->size = (size_t)(out - shown->text);
}

static size_t line_number(const struct comparison *comparison, struct bytes text, size_t at)
{
	size_t line = 1;

	for (size_t i = 0; i < at && i < text.size; i++) {
		line += text.data[i] == '\n';
		if (i % COMPARE_STRIDE_BYTES == COMPARE_STRIDE_BYTES - 1 && comparison->now_and_then)
			comparison->now_and_then(comparison->context);
	}
	/* A line that is missing would come after the last. */
	return line + (at > text.size && text.size && text.data[text.size - 1] != '\n');
}

int answer_compare(const struct comparison *comparison, const struct judge_case *test, struct bytes answer,
		   struct difference *difference)
{
	struct bytes expected = test->expected.data ? test->expected : TEXT("");
	struct mismatch mismatch, unused;

	answer = answer.data ? answer : TEXT("");
	int right = compare(comparison, test->kind, answer, expected, &mismatch);

	if (right == 0 && test->also_accepted.data)
		right = compare(comparison, test->kind, answer, test->also_accepted, &unused);
	if (right != 0 || !difference)
		return right;
	difference->line = test->kind == CASE_FUNCTION ? 1 : line_number(comparison, answer, mismatch.actual);
	difference->at = mismatch;
	excerpt(answer, mismatch.actual, comparison->mode == COMPARE_EXACT, &difference->got);
	excerpt(expected, mismatch.expected, comparison->mode == COMPARE_EXACT, &difference->expected);
	return 0;
}
