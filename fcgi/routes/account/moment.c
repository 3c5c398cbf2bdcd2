#include "fcgi/routes/account/moment.h"

#include "core/base/clock.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

/* Each of these takes something off the front of *text, or returns false. */

static bool take_one_of(const char **text, const char *characters)
{
	bool found = **text && strchr(characters, **text);

	*text += found;
	return found;
}

static bool take_number(const char **text, int digits, int most, int *number)
{
	for (*number = 0; digits > 0; digits--, ++*text) {
		if (!isdigit((unsigned char)**text))
			return false;
		*number = *number * 10 + **text - '0';
	}
	return *number <= most;
}

static bool take_day(const char **text, int64_t *start_us)
{
	int year, month, day;

	if (!take_number(text, 4, 9999, &year) || !take_one_of(text, "-") || !take_number(text, 2, 12, &month) ||
	    !take_one_of(text, "-") || !take_number(text, 2, 31, &day))
		return false;
	struct tm parts = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};

	*start_us = timegm(&parts) * SECOND_US;
	/* A 31st of June has become July. */
	return parts.tm_mon == month - 1;
}

static bool take_clock(const char **text, int64_t *start_us, int64_t *length_us)
{
	int hour, minute, second = 0;

	if (!take_number(text, 2, 23, &hour) || !take_one_of(text, ":") || !take_number(text, 2, 59, &minute))
		return false;
	*length_us = take_one_of(text, ":") ? SECOND_US : 60 * SECOND_US;
	if (*length_us == SECOND_US && !take_number(text, 2, 60, &second))
		return false;
	*start_us += ((hour * 60 + minute) * 60 + second) * SECOND_US;
	if (*length_us != SECOND_US || !take_one_of(text, ".,"))
		return true;
	for (int digit; take_number(text, 1, 9, &digit);)
		if (*length_us > 1)
			*start_us += digit * (*length_us /= 10);
	return *length_us < SECOND_US;
}

static bool take_zone(const char **text, int64_t *start_us)
{
	int hours, minutes = 0;

	if (!**text || take_one_of(text, "Zz"))
		return true;
	bool spaced = take_one_of(text, " "), west = take_one_of(text, "-");

	if (!(west || take_one_of(text, "+ ") || spaced) || !take_number(text, 2, 23, &hours) ||
	    ((take_one_of(text, ":") || **text) && !take_number(text, 2, 59, &minutes)))
		return false;
	*start_us += (west ? 60 : -60) * SECOND_US * (hours * 60 + minutes);
	return true;
}

bool moment_read(const char *text, struct moment *moment)
{
	int64_t start_us, length_us = 86400 * SECOND_US;

	if (!take_day(&text, &start_us) ||
	    (take_one_of(&text, "Tt ") && !(take_clock(&text, &start_us, &length_us) && take_zone(&text, &start_us))))
		return false;
	*moment = (struct moment){start_us, start_us + length_us - 1};
	return !*text;
}
