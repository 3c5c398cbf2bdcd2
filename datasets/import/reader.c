#include "datasets/import/reader.h"

#include "datasets/import/checksum.h"
#include "datasets/import/converter.h"

#include <stdio.h>

/* The first row that is an object tells the layout. Returns whether the classes refuse it, or it is too large to try.
 */
static bool may_need_layout(const struct import *import, const struct source *source)
{
	auto_stream struct stream stream = {.fd = source->fd, .most_bytes = import->most_bytes};
	auto_records struct records records = records_from(&stream, import->bounds);
	struct record record;
	struct error unused;
	int status;

	if (import->type && strcmp(import->type, DATASET_NATIVE_TYPE) != 0)
		return false;
	while ((status = records_next(&records, &record, &unused)) == RECORD_DAMAGED && import->skip_bad)
		;
	auto_json json_object *row = record.object;

	return status == RECORD_OVERSIZED || (row && !import_would_take(import, &record));
}

bool reader_needs_sandbox(const struct import *import, const struct source *source)
{
	const char *packing;

	return source_packing(source, &packing, &(struct error){0}) == 0 &&
	       (packing || import_renames_columns(import) || may_need_layout(import, source));
}

static int take_record(struct import *import, const struct record *record, struct error *err)
{
	char place[32];

	snprintf(place, sizeof place, "line %zu", record->line);
	return import_row(import, &(struct arrival){place, record->object, .text = record->text}, err);
}

/* Returns 0, -1 or RECORD_OVERSIZED. */
static int read_json(struct import *import, const struct source *source, struct error *err)
{
	auto_stream struct stream stream = {.fd = source->fd, .most_bytes = import->most_bytes};
	auto_records struct records records = records_from(&stream, import->bounds);

	for (int64_t number = 0;; number++) {
		struct record record;
		struct error why;
		int status = records_next(&records, &record, &why);
		auto_json json_object *row = record.object;

		if (status == 0)
			return 0;
		if (status < 0 && status != RECORD_DAMAGED) {
			*err = why;
			return status;
		}
		import->permille = (int)(1000 * stream.offset / max64(source->size, 1));
		if (number < import->at.row)
			status = import_go_on(import, err);
		else
			status = row ? take_record(import, &record, err) : import_bad_row(import, &why, err);
		if (status < 0)
			return -1;
	}
}

static int read_part(struct import *import, const struct source *source, struct error *err)
{
	const char *packing;
	int status = CONVERTER_DECLINED;

	if (source_packing(source, &packing, err) < 0)
		return -1;
	if (packing || import_renames_columns(import))
		return converter_run(import, source, false, err);
	if (may_need_layout(import, source))
		status = converter_run(import, source, true, err);
	if (status == CONVERTER_DECLINED)
		status = read_json(import, source, err);
	/* The converter sends a case's long texts apart from its row. */
	return status == RECORD_OVERSIZED ? converter_run(import, source, false, err) : status;
}

int reader_add_part(struct import *import, const struct source *source, struct error *err)
{
	import->part_name = source->name;
	if (read_part(import, source, err) < 0)
		return *source->name ? error_wrap(err, "%s", source->name) : -1;
	return import_end_part(import, err);
}
