#include "datasets/judge/number.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPONENT_LIMIT 1000000000
#define ROUNDING_DIGITS 60
#define EXACT_INTEGER_LIMIT 0x1p53

/* The value is 0.DIGITS times ten to the power of `exponent`. */
struct number {
	bool negative, integer;
	struct bytes digits; /* from the first to the last that is not 0, with any point between; empty for zero */
	size_t written_digits;
	int64_t exponent;
};

static const char *skip_digits(const char *at, const char *end)
{
	while (at < end && *at >= '0' && *at <= '9')
		at++;
	return at;
}

static const char *skip_sign(const char *at, const char *end, bool *negative)
{
	*negative = at < end && *at == '-';
	return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

static bool parse_exponent(const char *at, const char *end, int64_t *exponent)
{
	bool negative;

	if (*at != 'e' && *at != 'E')
		return false;
	at = skip_sign(at + 1, end, &negative);
	if (at == end || skip_digits(at, end) != end)
		return false;
	for (; at < end; at++) {
		*exponent = *exponent * 10 + (*at - '0');
		if (*exponent > EXPONENT_LIMIT)
			return false;
	}
	if (negative)
		*exponent = -*exponent;
	return true;
}

static bool parse(struct bytes word, struct number *number)
{
	const char *end = word.data + word.size;
	const char *first = skip_sign(word.data, end, &number->negative);
	const char *point = skip_digits(first, end);
	const char *last = point < end && *point == '.' ? skip_digits(point + 1, end) : point;

	number->integer = point == end;
	number->written_digits = (size_t)(last - first) - (last > point);
	number->exponent = 0;
	if (number->written_digits == 0 || (last < end && !parse_exponent(last, end, &number->exponent)))
		return false;
	while (first < last && (*first == '0' || *first == '.'))
		first++;
	while (first < last && (last[-1] == '0' || last[-1] == '.'))
		last--;
	number->digits = (struct bytes){first, (size_t)(last - first)};
	number->exponent += point - first + (first > point);
	return true;
}

static bool exactly_equal(const struct number *a, const struct number *b)
{
	size_t i = 0, j = 0;

	if (a->digits.size == 0 || b->digits.size == 0)
		return a->digits.size == b->digits.size;
	if (a->negative != b->negative || a->exponent != b->exponent)
		return false;
	for (; i < a->digits.size && j < b->digits.size; i++, j++) {
		i += a->digits.data[i] == '.';
		j += b->digits.data[j] == '.';
		if (a->digits.data[i] != b->digits.data[j])
			return false;
	}
	return i == a->digits.size && j == b->digits.size;
}

static double nearest_double(const struct number *number)
{
	char text[ROUNDING_DIGITS + 32] = "0.0";
	size_t size = 3;

	for (size_t i = 0; i < number->digits.size && size < ROUNDING_DIGITS; i++)
		if (number->digits.data[i] != '.')
			text[size++] = number->digits.data[i];
	snprintf(text + size, sizeof text - size, "e%lld", (long long)number->exponent + 1);
	return number->negative ? -strtod(text, NULL) : strtod(text, NULL);
}

bool numbers_match(struct bytes actual, struct bytes expected, struct tolerance tolerance)
{
	struct number got, want;

	if (!parse(actual, &got) || !parse(expected, &want))
		return false;
	/* Leading zeros count, since 0011 may be a string of bits. */
	if (got.integer && want.integer)
		return got.written_digits == want.written_digits && exactly_equal(&got, &want);
	if (exactly_equal(&got, &want))
		return true;

	double value = nearest_double(&got), target = nearest_double(&want), scale = fabs(target);

	if (!isfinite(value) || !isfinite(target) || (want.integer && scale >= EXACT_INTEGER_LIMIT))
		return false;
	/* Otherwise "1000001.0" would pass for 1000000. */
	if (want.integer)
		scale = fmin(scale, 1);
	return fabs(value - target) <= fmax(tolerance.absolute, tolerance.relative * scale);
}
