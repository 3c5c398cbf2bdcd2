#include "datasets/extract/tidy.h"

#include "datasets/extract/braces.h"
#include "datasets/extract/extract.h"

typedef struct bytes tidy_fn(struct pool *pool, struct bytes code, unsigned options);

static struct bytes cut_and_trim(struct bytes code, const char *mark)
{
	return text_has(code, mark) ? text_trim(text_before(code, mark)) : code;
}

/* Finds one of `firsts`, blanks and `second`, as whole words, and gives the text from there on. */
static bool find_words(struct bytes code, const char *firsts, const char *second, struct bytes *found)
{
	while (code.size) {
		struct bytes start = code, word = text_take_word(&code);

		if (!word.size) {
			code = text_from(code, 1);
		} else if (text_among(word, firsts)) {
			struct bytes next = code = text_trim_start(code);

			if (text_is(text_take_word(&next), second)) {
				*found = start;
				return true;
			}
		}
	}
	return false;
}

static struct bytes without_main(struct pool *pool, struct bytes code, const char *keyword)
{
	struct bytes function;
	size_t end = find_words(code, keyword, "main", &function) ? braces_end(function) : TEXT_ABSENT;

	if (end == TEXT_ABSENT)
		return code;
	return text_fill(pool, "{}{}", text_between(code.data, function.data), text_from(function, end));
}

static struct bytes first_static_method(struct bytes code, const char *modifiers)
{
	struct bytes method;
	size_t end = find_words(code, modifiers, "static", &method) ? braces_end(method) : TEXT_ABSENT;

	return end == TEXT_ABSENT ? code : text_until(method, end);
}

#define TIDY(name)                                                                                                     \
	static struct bytes name(__attribute__((unused)) struct pool *pool, struct bytes code,                         \
				 __attribute__((unused)) unsigned options)

TIDY(python_v1)
{
	return cut_and_trim(code, "if __name__ == \"__main__\":");
}

TIDY(python_v2)
{
	struct bytes rest = code, line;

	while (text_next_line(&rest, &line))
		if (text_has(line, "__name__") && text_has(line, "__main__")) {
			code = text_between(code.data, line.data);
			break;
		}
	return text_until(code, code.size - text_ends(code, "\n"));
}

TIDY(c_family)
{
	return cut_and_trim(code, "int main()");
}

TIDY(go_v1)
{
	return text_replace(pool, code, "package main", TEXT(""));
}

TIDY(go_v2)
{
	code = without_main(pool, code, "func");
	return options & EXTRACT_KEEP_PACKAGE ? code : go_v1(pool, code, options);
}

TIDY(java_v1)
{
	if (!text_has(code, "public class Main {\n"))
		return code;
	code = text_replace(pool, code, "public class Main {\n", TEXT("class Solution {\n"));
	return text_replace(pool, code, "public static void main(String[] args)", TEXT(""));
}

TIDY(java_v2)
{
	if (options & EXTRACT_INNER)
		return first_static_method(code, "public private protected");
	return text_replace(pool, java_v1(pool, code, options), "public class Solution {", TEXT("class Solution {"));
}

TIDY(csharp_v2)
{
	return options & EXTRACT_INNER ? first_static_method(code, "public private protected internal") : code;
}

TIDY(kotlin_v2)
{
	return without_main(pool, code, "fun");
}

TIDY(rust_v2)
{
	return without_main(pool, code, "fn");
}

/* Takes blanks, a name and the blanks after it. */
static bool skip_name(struct bytes *rest)
{
	if (!rest->size || !text_is_space(*rest->data))
		return false;
	*rest = text_trim_start(*rest);

	bool named = text_take_word(rest).size > 0;

	*rest = text_trim_start(*rest);
	return named;
}

TIDY(scala_v2)
{
	for (struct bytes rest = text_after(code, "object"); rest.size; rest = text_after(rest, "object")) {
		if (!skip_name(&rest) || (text_skip(&rest, "extends") && !skip_name(&rest)) || !text_skip(&rest, "{"))
			continue;
		size_t end = text_find_last(rest, "}");

		return end == TEXT_ABSENT ? code : without_main(pool, text_until(rest, end), "def");
	}
	return code;
}

TIDY(verilog_v2)
{
	for (struct bytes rest = text_after(code, "module"); rest.size; rest = text_after(rest, "module")) {
		/* A header after the first `endmodule` belongs to a helper, not to the module that was asked for. */
		if (text_ends(text_between(code.data, rest.data), "endmodule"))
			break;
		if (!skip_name(&rest) || !text_starts(rest, "("))
			continue;
		rest = text_after(rest, ");");
		return text_has(rest, "endmodule") ? text_fill(pool, "{}\nendmodule", text_before(rest, "endmodule"))
						   : code;
	}
	return code;
}

static const struct rules {
	const char *language;
	tidy_fn *v1, *v2;
} rule_table[] = {
	{"python", python_v1, python_v2},
	{"cpp", c_family, c_family},
	{"c", NULL, c_family},
	{"go", go_v1, go_v2},
	{"java", java_v1, java_v2},
	{"csharp", NULL, csharp_v2},
	{"kotlin", NULL, kotlin_v2},
	{"scala", NULL, scala_v2},
	{"verilog", NULL, verilog_v2},
	{"rust", NULL, rust_v2},
};

static struct rules rules_of(const char *language)
{
	for (size_t i = 0; i < COUNT(rule_table); i++)
		if (strcmp(rule_table[i].language, language) == 0)
			return rule_table[i];
	return (struct rules){0};
}

struct bytes tidy_v1(struct pool *pool, struct bytes code, const char *language)
{
	tidy_fn *tidy = rules_of(language).v1;

	return tidy ? tidy(pool, code, 0) : code;
}

struct bytes tidy_v2(struct pool *pool, struct bytes code, const char *language, unsigned options)
{
	tidy_fn *tidy = rules_of(language).v2;

	return tidy ? tidy(pool, code, options) : code;
}

struct bytes tidy_examples(struct bytes code)
{
	return cut_and_trim(code, "# Example usage");
}
