#include "datasets/extract/braces.h"

bool braces_skip_opaque(struct bytes *rest)
{
	static const char *const pairs[][2] = {{"//", "\n"}, {"/*", "*/"}, {"\"\"\"", "\"\"\""}};
	char quote = *rest->data;

	if (quote != '/' && quote != '"' && quote != '\'')
		return false;
	for (size_t i = 0; i < COUNT(pairs); i++)
		if (text_skip(rest, pairs[i][0])) {
			*rest = text_after(*rest, pairs[i][1]);
			return true;
		}
	if (quote == '/')
		return false;
	do
		*rest = text_from(*rest, *rest->data == '\\' && rest->size > 1 ? 2 : 1);
	while (rest->size && *rest->data != quote && *rest->data != '\n');
	*rest = text_from(*rest, rest->size > 0);
	return true;
}

size_t braces_end(struct bytes code)
{
	size_t depth = 0;

	for (struct bytes rest = code; rest.size;) {
		if (braces_skip_opaque(&rest))
			continue;
		char c = *rest.data;

		rest = text_from(rest, 1);
		depth += c == '{';
		if (c == '}' && depth && --depth == 0)
			return code.size - rest.size;
	}
	return TEXT_ABSENT;
}
