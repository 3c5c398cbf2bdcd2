#include "datasets/extract/stop.h"

#include "core/base/clock.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define SEARCH_LIMIT_US (2 * SECOND_US)
#define HEAP_LIMIT_KB 16384

/* PCRE2's own match limit starts afresh at each position, so it does not bound a search. */
static int give_up_when_late(__attribute__((unused)) pcre2_callout_block *block, void *deadline_us)
{
	return clock_now_us() > *(int64_t *)deadline_us ? PCRE2_ERROR_CALLOUT : 0;
}

static bool stop_at_pattern(struct bytes *text, struct bytes pattern)
{
	int64_t deadline_us = clock_now_us() + SEARCH_LIMIT_US;
	int status;
	PCRE2_SIZE offset;
	pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size, PCRE2_AUTO_CALLOUT | PCRE2_UTF,
					     &status, &offset, NULL);
	pcre2_match_data *match = pcre2_match_data_create(1, NULL);
	pcre2_match_context *limits = pcre2_match_context_create(NULL);

	status = PCRE2_ERROR_NOMEMORY;
	if (compiled && match && limits) {
		pcre2_set_heap_limit(limits, HEAP_LIMIT_KB);
		pcre2_set_callout(limits, give_up_when_late, &deadline_us);
		status = pcre2_match(compiled, (PCRE2_SPTR)text->data, text->size, 0, 0, match, limits);
	}
	if (status >= 0)
		text->size = pcre2_get_ovector_pointer(match)[0];
	pcre2_match_context_free(limits);
	pcre2_match_data_free(match);
	pcre2_code_free(compiled);
	return status >= 0 || status == PCRE2_ERROR_NOMATCH;
}

bool stop_at_token(struct bytes *text, struct bytes token)
{
	if (text_skip(&token, "re:"))
		return stop_at_pattern(text, token);

	size_t at = token.size ? text_find_bytes(*text, token) : TEXT_ABSENT;

	if (at != TEXT_ABSENT)
		text->size = at;
	return true;
}
