#include "store/datasets.h"

#include "core/base/clock.h"
#include "store/sql.h"

#include <stdio.h>

#define COLUMNS "id, row_count, listed_count, created_us, name, type, source, sha256"

struct change {
	const char *name;
	const struct stored_dataset *dataset;
	const struct stored_row *rows;
	bool replace;
	int removed;
};

static int remove_set(struct sql *sql, void *context, struct error *err)
{
	struct change *change = context;

	if (sql_run(sql, "DELETE FROM dataset_rows WHERE dataset = (SELECT id FROM datasets WHERE name = ?)",
		    SQL_VALUES(sql_text(change->name)), NULL, NULL, err) < 0)
		return -1;
	change->removed = sql_run(sql, "DELETE FROM datasets WHERE name = ?", SQL_VALUES(sql_text(change->name)), NULL,
				  NULL, err);
	return change->removed < 0 ? -1 : 0;
}

static int save_set(struct sql *sql, void *context, struct error *err)
{
	struct change *change = context;
	const struct stored_dataset *set = change->dataset;

	if (change->replace && remove_set(sql, change, err) < 0)
		return -1;
	if (sql_run(sql, "INSERT INTO datasets (" COLUMNS ") VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
		    SQL_VALUES(sql_int(set->row_count), sql_int(set->listed_count), sql_int(clock_unix_us()),
			       sql_text(set->name), sql_text(set->type), sql_text(set->source), sql_text(set->sha256)),
		    NULL, NULL, err) < 0)
		return -1;

	int64_t id = sql_last_id(sql);

	for (int64_t i = 0; i < set->row_count; i++) {
		const struct stored_row *row = &change->rows[i];

		if (sql_run(sql, "INSERT INTO dataset_rows (dataset, position, key, id, body) VALUES (?, ?, ?, ?, ?)",
			    SQL_VALUES(sql_int(id), sql_int(i), sql_blob(row->key), sql_blob(row->id),
				       sql_blob(row->body)),
			    NULL, NULL, err) < 0)
			return -1;
	}
	return 0;
}

int dataset_save(struct store *store, const struct stored_dataset *dataset, const struct stored_row *rows, bool replace,
		 struct error *err)
{
	return store_write(store, save_set, &(struct change){dataset->name, dataset, rows, replace, 0}, err);
}

int dataset_remove(struct store *store, const char *name, struct error *err)
{
	struct change change = {.name = name};

	return store_write(store, remove_set, &change, err) < 0 ? -1 : change.removed;
}

static void read_set(sqlite3_stmt *row, void *context)
{
	struct stored_dataset *set = context;

	set->id = sqlite3_column_int64(row, 0);
	set->row_count = sqlite3_column_int64(row, 1);
	set->listed_count = sqlite3_column_int64(row, 2);
	set->created_us = sqlite3_column_int64(row, 3);
	snprintf(set->name, sizeof set->name, "%s", sql_column_text(row, 4));
	snprintf(set->type, sizeof set->type, "%s", sql_column_text(row, 5));
	snprintf(set->source, sizeof set->source, "%s", sql_column_text(row, 6));
	snprintf(set->sha256, sizeof set->sha256, "%s", sql_column_text(row, 7));
}

int dataset_find(struct store *store, const char *name, struct stored_dataset *dataset, struct error *err)
{
	return store_query(store, "SELECT " COLUMNS " FROM datasets WHERE name = ?", SQL_VALUES(sql_text(name)),
			   read_set, dataset, err);
}

struct listing {
	void (*each)(const struct stored_dataset *, void *);
	void *context;
};

static void list_set(sqlite3_stmt *row, void *context)
{
	struct listing *listing = context;
	struct stored_dataset set;

	read_set(row, &set);
	listing->each(&set, listing->context);
}

int dataset_list(struct store *store, void (*each)(const struct stored_dataset *, void *), void *context,
		 struct error *err)
{
	return store_query(store, "SELECT " COLUMNS " FROM datasets ORDER BY name", NULL, list_set,
			   &(struct listing){each, context}, err);
}

static void read_blob(sqlite3_stmt *row, void *out)
{
	const void *data = sqlite3_column_blob(row, 0);

	buffer_append(out, data, (size_t)sqlite3_column_bytes(row, 0));
}

int dataset_row_by_key(struct store *store, int64_t dataset, struct bytes key, struct buffer *out, struct error *err)
{
	return store_query(store, "SELECT body FROM dataset_rows WHERE dataset = ? AND key = ?",
			   SQL_VALUES(sql_int(dataset), sql_blob(key)), read_blob, out, err);
}

int dataset_row_at(struct store *store, int64_t dataset, int64_t position, struct buffer *out, struct error *err)
{
	return store_query(store, "SELECT body FROM dataset_rows WHERE dataset = ? AND position = ?",
			   SQL_VALUES(sql_int(dataset), sql_int(position)), read_blob, out, err);
}

int dataset_id_at(struct store *store, int64_t dataset, int64_t position, struct buffer *out, struct error *err)
{
	return store_query(store, "SELECT id FROM dataset_rows WHERE dataset = ? AND position = ?",
			   SQL_VALUES(sql_int(dataset), sql_int(position)), read_blob, out, err);
}
