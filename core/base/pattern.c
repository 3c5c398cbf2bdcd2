#include "core/base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define MATCH_LIMIT 1000000
#define HEAP_LIMIT_KB 4096

static pcre2_code *compile(const char *pattern, struct error *err)
{
	PCRE2_UCHAR reason[120];
	PCRE2_SIZE offset;
	int code;
	pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL);

	if (!compiled) {
		pcre2_get_error_message(code, reason, sizeof reason);
		error_set(err, 0, "%s at character %zu", (const char *)reason, offset);
	}
	return compiled;
}

int pattern_check(const char *pattern, struct error *err)
{
	pcre2_code *compiled = compile(pattern, err);
	int status = compiled ? 0 : -1;

	pcre2_code_free(compiled);
	return status;
}

bool pattern_matches(const char *pattern, struct bytes text)
{
	struct error unused;
	pcre2_code *compiled = compile(pattern, &unused);
	pcre2_match_data *match = pcre2_match_data_create(1, NULL);
	pcre2_match_context *limits = pcre2_match_context_create(NULL);
	bool matched = false;

	if (compiled && match && limits) {
		pcre2_set_match_limit(limits, MATCH_LIMIT);
		pcre2_set_heap_limit(limits, HEAP_LIMIT_KB);
		matched = pcre2_match(compiled, (PCRE2_SPTR)(text.size ? text.data : ""), text.size, 0, 0, match,
				      limits) >= 0;
	}
	pcre2_match_context_free(limits);
	pcre2_match_data_free(match);
	pcre2_code_free(compiled);
	return matched;
}
