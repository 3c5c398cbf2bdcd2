#include "core/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *err, const char *text)
{
	size_t used = strlen(err->text);

	if (used + 3 < sizeof err->text)
		snprintf(err->text + used, sizeof err->text - used, ": %.*s", (int)(sizeof err->text - used - 3), text);
}

int error_set(struct error *err, int code, const char *format, ...)
{
	char scratch[80];
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof err->text, format, args);
	va_end(args);
	err->code = code;
	if (code)
		append(err, strerror_r(code, scratch, sizeof scratch));
	return -1;
}

int error_wrap(struct error *err, const char *format, ...)
{
	struct error cause = *err;
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof err->text, format, args);
	va_end(args);
	append(err, cause.text);
	return -1;
}
