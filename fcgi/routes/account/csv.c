#include "fcgi/routes/account/csv.h"

#include "fcgi/http/query.h"
#include "fcgi/http/reply.h"

int csv_is_wanted(struct request *request, struct error *err)
{
	char format[8] = "json";

	if (query_read(request, "format", format, sizeof format) < 0 ||
	    (*format && !text_among(bytes_of(format), "json csv")))
		return error_set(err, 0, "`format` is json or csv");
	return strcmp(format, "csv") == 0;
}

/* Quotes make no difference to this. Some spreadsheets skip blanks first, and some read the full-width forms too. */
static bool looks_like_formula(struct bytes text)
{
	return text_span(text, "\t\r\n") ||
	       text_starts_among_folded(text_trim_start(text), "= + - @ \uff1d \uff0b \uff0d \uff20");
}

void csv_put_text(struct buffer *out, struct bytes text)
{
	bool formula = looks_like_formula(text), quoted = formula;

	for (size_t i = 0; i < text.size; i++)
		quoted |= text.data[i] && strchr(",;\t\"\r\n", text.data[i]);
	buffer_append_text(out, formula ? "\"'" : quoted ? "\"" : "");
	for (size_t quote; (quote = text_find(text, "\"")) != TEXT_ABSENT; text = text_from(text, quote + 1)) {
		text_append(out, text_until(text, quote + 1));
		buffer_append_text(out, "\"");
	}
	text_append(out, text);
	buffer_append_text(out, quoted ? "\"" : "");
}

void csv_reply(struct request *request, const struct buffer *text)
{
	if (text->failed)
		work_out_of_memory(&request->work);
	else
		reply_bytes(request, 200, "text/csv; charset=utf-8", "", buffer_bytes(text));
}
