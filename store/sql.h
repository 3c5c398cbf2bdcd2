/* Running statements. For store/ only: SQL goes no further. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct sql; /* a connection and its prepared statements */
struct store;

typedef int store_work_fn(struct sql *sql, void *context, struct error *err);

/* Runs `work` in a write transaction, perhaps on another thread and beside other work, and returns once that is
 * committed. If `work` returns -1, what it wrote is undone. Waits a few seconds at most for a locked database. */
int store_write(struct store *store, store_work_fn *work, void *context, struct error *err);

/* Runs `work` on the process's read connection, which other threads wait for meanwhile. */
int store_read(struct store *store, store_work_fn *work, void *context, struct error *err);

/* For long reading: runs `work` on a connection of its own, which sees the database as of one moment. A process has
 * only a few of these at a time. */
int store_read_apart(struct store *store, store_work_fn *work, void *context, struct error *err);

struct sql_value {
	int type; /* SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT, SQLITE_BLOB or SQLITE_NULL; 0 ends a list */
	int64_t integer;
	double real;
	struct bytes bytes;
};

static inline struct sql_value sql_int(int64_t value)
{
	return (struct sql_value){.type = SQLITE_INTEGER, .integer = value};
}

static inline struct sql_value sql_real(double value)
{
	return (struct sql_value){.type = SQLITE_FLOAT, .real = value};
}

/* A negative measurement is unknown, and stored as NULL. */
static inline struct sql_value sql_measure(int64_t value)
{
	return (struct sql_value){.type = value < 0 ? SQLITE_NULL : SQLITE_INTEGER, .integer = value};
}

static inline struct sql_value sql_text(const char *text)
{
	return (struct sql_value){.type = text ? SQLITE_TEXT : SQLITE_NULL, .bytes = bytes_of(text ? text : "")};
}

static inline struct sql_value sql_blob(struct bytes bytes)
{
	return (struct sql_value){.type = SQLITE_BLOB, .bytes = bytes};
}

#define SQL_VALUES(...) ((const struct sql_value[]){__VA_ARGS__, {0}})

/* Three values from a struct prices, all NULL when there are none. */
#define SQL_PRICE(prices, member) sql_measure(prices_exist(prices) ? (prices)->member : -1)
#define SQL_PRICES(prices) SQL_PRICE(prices, execution), SQL_PRICE(prices, cpu_second), SQL_PRICE(prices, gib_second)

typedef void sql_row_fn(sqlite3_stmt *row, void *context);

/* Runs one statement to its end, calling `row` (or NULL) for each row. `text` must be a string literal: its
 * address finds the prepared statement. Returns the rows read, or else changed; or -1, with err->code EEXIST
 * for a unique constraint. */
int sql_run(struct sql *sql, const char *text, const struct sql_value *values, sql_row_fn *row, void *context,
	    struct error *err);

/* One statement as a whole store_write() or store_read(), with sql_run()'s result. */
int store_execute(struct store *store, const char *text, const struct sql_value *values, struct error *err);
int store_query(struct store *store, const char *text, const struct sql_value *values, sql_row_fn *row, void *context,
		struct error *err);
/* The same for a write that has RETURNING. */
int store_change(struct store *store, const char *text, const struct sql_value *values, sql_row_fn *row, void *context,
		 struct error *err);

/* Runs what no transaction may hold, under the write lock. Only for a process that has no other threads. */
int store_maintain(struct store *store, const char *script, struct error *err);

int64_t sql_last_id(struct sql *sql);
int64_t sql_column_measure(sqlite3_stmt *row, int column);    /* -1 for NULL */
double sql_column_score(sqlite3_stmt *row, int column);       /* -1 for NULL */
const char *sql_column_text(sqlite3_stmt *row, int column);   /* NULL for NULL */
void sql_row_integer(sqlite3_stmt *row, void *int64_context); /* a sql_row_fn that keeps the first column */
void sql_row_append(sqlite3_stmt *row, void *buffer_context); /* one that appends it */
struct bytes sql_column_bytes(sqlite3_stmt *row, int column); /* empty for NULL */

struct sql *sql_open(const char *path, struct error *err);
int sql_script(struct sql *sql, const char *text, struct error *err);
bool sql_in_transaction(struct sql *sql);
int sql_copy(struct sql *from, struct sql *to, struct error *err); /* the whole database, as of one moment */
void sql_drop_cache(struct sql *sql);                              /* after its file was changed behind its back */
void sql_close(struct sql *sql);

/* Applies, in one transaction, the files of store/migrations/ that the database has not had. Its user_version
 * counts those that it has. Call with the write lock held. */
int migrate(struct sql *sql, struct error *err);

/* How many files that would be, after setting *version; or -1. */
int migrate_count(struct sql *sql, int64_t *version, struct error *err);

/* A number that names this process in the rows it leaves open, and whether the process behind one still lives.
 * It is a byte of a lock file, so unlike a pid it cannot come to mean another process. */
int64_t store_owner(const struct store *store);
bool store_owner_lives(const struct store *store, int64_t owner);

/* Opens or creates a file beside the database. Sets errno. */
int store_open_file(const struct store *store, const char *name);
