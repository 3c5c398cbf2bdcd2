/* GET executions. */
#include "fcgi/http/page.h"
#include "fcgi/routes/account/csv.h"
#include "fcgi/routes/account/grouping.h"
#include "fcgi/routes/account/record_view.h"
#include "fcgi/routes/account/routes.h"

#define MOST_LINES 100000
#define MOST_CSV_BYTES (64 * (size_t)MIB)

/* Members of a record's JSON. A column for each label follows them. */
static const char *const columns[] = {
	"id",
	"created_at",
	"route",
	"language",
	"status",
	"reason",
	"verdict",
	"score",
	"passed",
	"total",
	"dataset",
	"problem",
	"episode",
	"execution_time_ms",
	"cpu_time_ms",
	"queue_time_ms",
	"memory_used_kb",
	"charge_micros",
	"cleanup_status",
	"kept",
	"replay_of",
	"labels",
};

struct sheet {
	struct dictionary labels;
	struct buffer text;
};

static bool find_labels(const struct matches *matches, void *labels)
{
	search_labels(matches, labels, MOST_LABEL_KEYS);
	return true;
}

static void put_cell(struct buffer *out, json_object *value, bool is_first)
{
	buffer_append_text(out, is_first ? "" : ",");
	if (value)
		csv_put_text(out,
			     json_object_is_type(value, json_type_string) ? json_bytes(value) : json_serialise(value));
}

static void put_heading(struct sheet *sheet)
{
	for (size_t i = 0; i < COUNT(columns); i++)
		buffer_printf(&sheet->text, "%s%s", i ? "," : "", columns[i]);
	for (uint32_t i = 1; i <= sheet->labels.count; i++) {
		buffer_append_text(&sheet->text, ",");
		csv_put_text(&sheet->text, dictionary_word(&sheet->labels, i));
	}
	buffer_append_text(&sheet->text, "\r\n");
}

static void put_line(const struct execution_record *record, void *context)
{
	struct sheet *sheet = context;

	if (sheet->text.size > MOST_CSV_BYTES)
		return;
	auto_json json_object *list = json_object_new_array();

	record_add_view(record, list);
	json_object *view = json_object_array_get_idx(list, 0), *labels = json_object_object_get(view, "labels");

	for (size_t i = 0; i < COUNT(columns); i++)
		put_cell(&sheet->text, json_object_object_get(view, columns[i]), i == 0);
	for (uint32_t i = 1; i <= sheet->labels.count; i++)
		put_cell(&sheet->text,
			 json_object_object_get(labels, dictionary_word(&sheet->labels, i).data + strlen(LABEL_PREFIX)),
			 false);
	buffer_append_text(&sheet->text, "\r\n");
}

static void reply_sheet(struct request *request, const struct record_filter *filter, const struct page *page)
{
	struct work *work = &request->work;
	struct sheet sheet = {0};
	struct error err;
	int status = search_each(work->store, filter, find_labels, &sheet.labels, &err);

	put_heading(&sheet);
	if (status >= 0)
		status = search_list(work->store, filter, page->cursor, page->limit, put_line, &sheet, &err);
	sheet.text.failed |= sheet.labels.failed;
	if (sheet.text.size > MOST_CSV_BYTES)
		reply_error(request, 400, "bad_query",
			    "These records make more than %zu MiB of CSV. Give a lower `limit`",
			    MOST_CSV_BYTES / (size_t)MIB);
	else if (work_stored(work, status, &err))
		csv_reply(request, &sheet.text);
	dictionary_free(&sheet.labels);
	buffer_free(&sheet.text);
}

static void reply_page(struct request *request, const struct record_filter *filter, const struct page *page)
{
	auto_json json_object *list = json_object_new_array();
	struct work *work = &request->work;
	struct error err;

	if (work_stored(work,
			search_list(work->store, filter, page->cursor, page->limit + 1, record_add_view, list, &err),
			&err))
		page_reply(request, page, "executions", list);
}

void route_executions(struct request *request)
{
	auto_filter struct record_filter filter = {0};
	struct error err;
	int csv = csv_is_wanted(request, &err);
	struct page page;

	if (csv < 0)
		reply_error(request, 400, "bad_query", "%s", err.text);
	else if (filter_read(request, &filter) &&
		 (csv ? page_read_up_to(request, EXECUTION_ID_PREFIX, MOST_LINES, MOST_LINES, &page)
		      : page_read(request, EXECUTION_ID_PREFIX, &page)))
		(csv ? reply_sheet : reply_page)(request, &filter, &page);
}
