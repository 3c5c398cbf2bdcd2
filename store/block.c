#include "store/block.h"

#include "core/base/scope.h"
#include "store/sql.h"

#include <json-c/json.h>
#include <stdio.h>

#define MOST_LABELS 64
#define NAME_SIZE 512

/* In the order of the query's results. The migration's triggers watch the same fields. */
static const char *const fields[] = {"status",  "reason",  "verdict", "route",        "language",   "dataset",
				     "problem", "episode", "kept",    COLUMN_CREATED, COLUMN_SCORE, COLUMN_LANDMARK};
#define WORD_FIELDS 9
#define MOST_COLUMNS (COUNT(fields) + MOST_LABELS)
enum {
	RESULT_CREATED = WORD_FIELDS,
	RESULT_SCORE,
	RESULT_ID,
	RESULT_LABELS
};

struct growing_column {
	struct dictionary words;
	uint16_t codes[BLOCK_RECORDS];
};

/* Neighbours mostly agree, so the last record's word is tried first. */
static void put_word(struct block *block, uint32_t number, struct bytes word)
{
	struct growing_column *column = &block->columns[number];
	size_t at = block->facts.count;
	uint16_t last = at ? column->codes[at - 1] : 0;

	column->codes[at] = last && bytes_equal(dictionary_word(&column->words, last), word)
				    ? last
				    : (uint16_t)dictionary_add(&column->words, word);
	block->failed |= !column->codes[at];
}

static void put_label(struct block *block, struct bytes key, struct bytes value)
{
	char text[NAME_SIZE] = LABEL_PREFIX;
	struct bytes name = {text, strlen(LABEL_PREFIX) + key.size};

	if (name.size > sizeof text)
		return;
	memcpy(text + strlen(LABEL_PREFIX), key.data, key.size);
	uint32_t number = block->names.count < MOST_COLUMNS ? dictionary_add(&block->names, name)
							    : dictionary_find(&block->names, name);

	if (number)
		put_word(block, number, value);
	else
		block->facts.crowded = true;
}

/* Takes the text between the next two quotes off *rest. */
static bool next_quoted(struct bytes *rest, struct bytes *text)
{
	const char *end = rest->data + rest->size, *open = memchr(rest->data, '"', rest->size);
	const char *close = open ? memchr(open + 1, '"', (size_t)(end - open - 1)) : NULL;

	if (!close)
		return false;
	*text = (struct bytes){open + 1, (size_t)(close - open - 1)};
	*rest = (struct bytes){close + 1, (size_t)(end - close - 1)};
	return true;
}

/* Parsing would take longer than all else that is done with a record, and only escapes need it. */
static void put_labels(struct block *block, struct bytes json)
{
	if (!memchr(json.data, '\\', json.size)) {
		for (struct bytes key, value; next_quoted(&json, &key) && next_quoted(&json, &value);)
			put_label(block, key, value);
		return;
	}
	json_object *labels = json_tokener_parse(json.data);
	json_object_iter each;

	if (json_object_is_type(labels, json_type_object))
		json_object_object_foreachC(labels, each)
			put_label(block, bytes_of(each.key),
				  (struct bytes){json_object_get_string(each.val) ?: "",
						 (size_t)json_object_get_string_len(each.val)});
	json_object_put(labels);
}

static struct bytes text_at(sqlite3_stmt *row, int column)
{
	const char *text = sql_column_text(row, column);

	return (struct bytes){text, (size_t)sqlite3_column_bytes(row, column)};
}

static void add_record(sqlite3_stmt *row, void *context)
{
	struct block *block = context;
	struct block_facts *facts = &block->facts;
	int64_t created_us = sqlite3_column_int64(row, RESULT_CREATED);
	struct bytes text;

	for (int i = 0; i < WORD_FIELDS; i++)
		if ((text = text_at(row, i)).data)
			put_word(block, (uint32_t)i + 1, text);
	if ((text = text_at(row, RESULT_LABELS)).data)
		put_labels(block, text);
	if ((facts->count + 1) % LANDMARK_STRETCH == 0)
		put_word(block, RESULT_ID + 1, text_at(row, RESULT_ID));
	block->created_us[facts->count] = (double)created_us;
	block->scores[facts->count] = sql_column_score(row, RESULT_SCORE);
	facts->first_us = facts->count ? min64(facts->first_us, created_us) : created_us;
	facts->last_us = max64(facts->last_us, created_us);
	if (++facts->count == BLOCK_RECORDS)
		snprintf(block->last_id, sizeof block->last_id, "%s", sql_column_text(row, RESULT_ID));
}

struct block *block_read(struct sql *sql, const struct id_range *range, const char *wanted, struct error *err)
{
	struct block *block = calloc(1, sizeof *block);

	if (!block || !(block->columns = calloc(MOST_COLUMNS + 1, sizeof *block->columns))) {
		free(block);
		error_set(err, ENOMEM, "read records");
		return NULL;
	}
	for (size_t i = 0; i < COUNT(fields); i++)
		dictionary_add(&block->names, bytes_of(fields[i]));
	if (wanted)
		dictionary_add(&block->names, bytes_of(wanted));
	int status =
		sql_run(sql,
			"SELECT status, reason, verdict, route, language, dataset, problem, episode, "
			"iif(keeping = 'kept', 'true', 'false'), created_us, score, id, labels "
			"FROM executions INDEXED BY executions_by_account WHERE account = ? AND id >= ? AND id < ? "
			"ORDER BY id DESC LIMIT ?",
			SQL_VALUES(sql_int(range->account), sql_text(range->start), sql_text(range->end),
				   sql_int(BLOCK_RECORDS)),
			add_record, block, err);

	if (status >= 0 && (block->failed || block->names.failed))
		status = error_set(err, ENOMEM, "read records");
	if (status < 0)
		block_free(&block);
	return block;
}

void block_encode(const struct block *block, const char *name, struct buffer *out)
{
	const struct growing_column *column = &block->columns[dictionary_find(&block->names, bytes_of(name))];

	if (strcmp(name, COLUMN_CREATED) == 0)
		buffer_append(out, block->created_us, block->facts.count * sizeof *block->created_us);
	else if (strcmp(name, COLUMN_SCORE) == 0)
		buffer_append(out, block->scores, block->facts.count * sizeof *block->scores);
	else
		column_encode(column->codes, block->facts.count, &column->words, out);
}

static void copy_id(sqlite3_stmt *row, void *id)
{
	snprintf(id, EXECUTION_ID_SIZE, "%s", sql_column_text(row, 0));
}

int block_find_start(struct sql *sql, struct id_range *range, struct error *err)
{
	return sql_run(sql, "SELECT coalesce(max(end_id), '') FROM record_spans WHERE account = ? AND end_id < ?",
		       SQL_VALUES(sql_int(range->account), sql_text(range->end)), copy_id, range->start, err);
}

void block_free(struct block **pointer)
{
	struct block *block = *pointer;

	if (!block)
		return;
	for (size_t i = 0; i <= MOST_COLUMNS; i++)
		dictionary_free(&block->columns[i].words);
	dictionary_free(&block->names);
	free(block->columns);
	free(block);
	*pointer = NULL;
}
