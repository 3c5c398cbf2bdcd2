/* What a case was given, expected and did, for a run that is kept. It is taken while the judge still has the whole
 * texts, and for hidden cases too, so no reply to the request itself may show any of it. */
#pragma once

#include "datasets/judge/exam.h"

enum witness_text {
	WITNESS_INPUT,
	WITNESS_EXPECTED,
	WITNESS_ACTUAL,
	WITNESS_STDOUT, /* unless that is the answer */
	WITNESS_STDERR,
	WITNESS_MESSAGE,
	WITNESS_TEXT_COUNT,
};

/* A part of a text. There is none if its data is NULL. */
struct passage {
	struct bytes text;
	size_t start, whole_size;
	size_t mark; /* where in the passage the first difference is; or MISMATCH_NOWHERE */
};

struct witness {
	struct passage passages[WITNESS_TEXT_COUNT];
	size_t line; /* of that difference in the answer, or 0 */
	char data[];
};

/* The `witness_bytes` of an exam with so many cases. */
size_t witness_share(size_t case_count);

/* At most `most` bytes of a text, in whole characters, that include the offset `at`. */
struct passage witness_passage(struct bytes text, size_t at, size_t most);

/* `answer` has NULL data if the case has none. Returns one block for the caller to free, or NULL. */
struct witness *witness_take(const struct judge_case *test, struct bytes answer, const struct case_outcome *outcome,
			     size_t most);
