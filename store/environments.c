#include "store/environments.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "store/owners.h"
#include "store/sql.h"

#include <sodium.h>

#define MOST_OF_ACCOUNT 10000
/* What a version counts for besides its files, its log and its recipe. */
#define ROW_BYTES 4096
#define COLUMNS "version, owner, size, created_us, name, state, image"

struct reading {
	environment_fn *each;
	void *context;
};

static void read_row(sqlite3_stmt *row, void *context)
{
	const struct reading *reading = context;
	const struct stored_environment environment = {
		.version = sqlite3_column_int64(row, 0),
		.owner = sqlite3_column_int64(row, 1),
		.size = sqlite3_column_int64(row, 2),
		.created_us = sqlite3_column_int64(row, 3),
		.name = sql_column_text(row, 4),
		.state = sql_column_text(row, 5),
		.image = sql_column_text(row, 6),
		.variables = sql_column_bytes(row, 7),
		.log = sql_column_bytes(row, 8),
		.usable = sqlite3_column_int(row, 9),
		.recipe = sql_column_bytes(row, 10),
	};

	if (reading->each)
		reading->each(&environment, reading->context);
}

int environments_find(struct store *store, int64_t viewer, const char *name, const char *episode, environment_fn *found,
		      void *context, struct error *err)
{
	return store_query(store,
			   "SELECT " COLUMNS ", variables, NULL, 1, NULL FROM environments "
			   "WHERE owner IN (0, ?1) AND name = ?2 AND iif(?3 IS NULL, state = 'ready', "
			   "(SELECT e.created_us FROM episodes e WHERE e.id = ?3) "
			   "BETWEEN ready_us AND coalesce(retired_us, 1 << 62)) "
			   "ORDER BY owner DESC, ready_us DESC LIMIT 1",
			   SQL_VALUES(sql_int(viewer), sql_text(name), sql_text(episode)), read_row,
			   &(struct reading){found, context}, err);
}

int environments_get(struct store *store, int64_t version, environment_fn *found, void *context, struct error *err)
{
	return store_query(store, "SELECT " COLUMNS ", variables, NULL, 1, NULL FROM environments WHERE version = ?",
			   SQL_VALUES(sql_int(version)), read_row, &(struct reading){found, context}, err);
}

/* A failure is later than the ready version, since that retired those before it. */
#define LATEST(log, recipe, condition)                                                                                 \
	"SELECT " COLUMNS ", NULL, " log ", usable, " recipe                                                           \
	" FROM (SELECT *, max(state = 'ready') OVER (PARTITION BY name) "                                              \
	"AS usable, row_number() OVER (PARTITION BY name ORDER BY owner DESC, state = 'building' DESC, "               \
	"state = 'failed' DESC) AS place FROM environments WHERE owner IN (0, ?) AND state <> 'retired' " condition    \
	") WHERE place = 1 ORDER BY name"

int environments_list(struct store *store, int64_t viewer, const char *name, environment_fn *each, void *context,
		      struct error *err)
{
	struct reading reading = {each, context};

	return name ? store_query(store, LATEST("log", "recipe", "AND name = ?"),
				  SQL_VALUES(sql_int(viewer), sql_text(name)), read_row, &reading, err)
		    : store_query(store, LATEST("NULL", "NULL", ""), SQL_VALUES(sql_int(viewer)), read_row, &reading,
				  err);
}

int environments_retire(struct store *store, int64_t owner, const char *name, struct error *err)
{
	int count = store_execute(store,
				  "UPDATE environments SET state = 'retired', retired_us = ? "
				  "WHERE owner = ? AND name = ? AND state <> 'retired'",
				  SQL_VALUES(sql_int(clock_unix_us()), sql_int(owner), sql_text(name)), err);

	return count > 0 ? 1 : count;
}

struct change {
	const struct environment_draft *draft;
	int64_t writer;
	enum environment_end end;
	int found;
};

static int refuse(struct error *err)
{
	err->code = EDQUOT;
	return -1;
}

static int check_quota(struct sql *sql, const struct environment_draft *draft, struct error *err)
{
	int64_t bytes = 0;

	if (sql_run(sql, "SELECT bytes FROM storage WHERE owner = ?", SQL_VALUES(sql_int(draft->owner)),
		    sql_row_integer, &bytes, err) < 0)
		return -1;
	if (!draft->quota_bytes || bytes <= draft->quota_bytes)
		return 0;
	error_set(err, 0, "the environment would pass the account's storage quota of %lld MiB (max_storage_mb)",
		  (long long)(draft->quota_bytes / MIB));
	return refuse(err);
}

static int64_t size_with(const struct environment_draft *draft, int64_t files_bytes)
{
	return ROW_BYTES + files_bytes + (int64_t)(draft->log.size + draft->variables.size + draft->recipe.size);
}

static int begin(struct sql *sql, void *context, struct error *err)
{
	const struct change *change = context;
	const struct environment_draft *draft = change->draft;
	int64_t others = 0;

	if (sql_run(sql, "SELECT count(*) FROM environments WHERE owner = ? AND name <> ?",
		    SQL_VALUES(sql_int(draft->owner), sql_text(draft->name)), sql_row_integer, &others, err) < 0)
		return -1;
	if (draft->owner && others >= MOST_OF_ACCOUNT) {
		error_set(err, 0, "an account has at most %d environments", MOST_OF_ACCOUNT);
		return refuse(err);
	}
	return sql_run(sql,
		       "INSERT INTO environments (version, owner, name, state, image, size, writer, created_us, "
		       "recipe) "
		       "VALUES (?, ?, ?, 'building', ?, ?, ?, ?, coalesce(?, x''))",
		       SQL_VALUES(sql_int(draft->version), sql_int(draft->owner), sql_text(draft->name),
				  sql_text(draft->image), sql_int(size_with(draft, 0)), sql_int(change->writer),
				  sql_int(clock_unix_us()), sql_blob(draft->recipe)),
		       NULL, NULL, err) < 0
		       ? -1
		       : check_quota(sql, draft, err);
}

int environments_begin(struct store *store, struct environment_draft *draft, struct error *err)
{
	uint64_t bits;

	randombytes_buf(&bits, sizeof bits);
	draft->version = (int64_t)(bits >> 1 | 1);
	return store_write(store, begin, &(struct change){draft, .writer = store_owner(store)}, err) < 0 ? -1 : 1;
}

static int reserve(struct sql *sql, void *context, struct error *err)
{
	struct change *change = context;
	const struct environment_draft *draft = change->draft;

	change->found =
		sql_run(sql, "UPDATE environments SET size = ? WHERE version = ? AND state = 'building'",
			SQL_VALUES(sql_int(size_with(draft, draft->size)), sql_int(draft->version)), NULL, NULL, err);
	return change->found < 0 ? -1 : check_quota(sql, draft, err);
}

int environments_reserve(struct store *store, const struct environment_draft *draft, struct error *err)
{
	struct change change = {.draft = draft};

	return store_write(store, reserve, &change, err) < 0 ? -1 : change.found;
}

static int end(struct sql *sql, void *context, struct error *err)
{
	static const char *const states[] = {
		[ENVIRONMENT_READY] = "ready", [ENVIRONMENT_FAILED] = "failed", [ENVIRONMENT_DROPPED] = "retired"};
	struct change *change = context;
	const struct environment_draft *draft = change->draft;
	bool is_ready = change->end == ENVIRONMENT_READY;
	int64_t now_us = clock_unix_us(), is_building = 0;

	if (sql_run(sql, "UPDATE environments SET writer = NULL WHERE version = ? RETURNING state = 'building'",
		    SQL_VALUES(sql_int(draft->version)), sql_row_integer, &is_building, err) < 0)
		return -1;
	if (!(change->found = (int)is_building))
		return 0;
	if (change->end != ENVIRONMENT_DROPPED &&
	    sql_run(sql,
		    "UPDATE environments SET state = 'retired', retired_us = ? "
		    "WHERE owner = ? AND name = ? AND state IN ('failed', ?)",
		    SQL_VALUES(sql_int(now_us), sql_int(draft->owner), sql_text(draft->name),
			       sql_text(states[change->end])),
		    NULL, NULL, err) < 0)
		return -1;
	return sql_run(sql,
		       "UPDATE environments SET state = ?, ready_us = ?, size = ?, variables = coalesce(?, x''), "
		       "log = coalesce(?, x'') WHERE version = ?",
		       SQL_VALUES(sql_text(states[change->end]), sql_measure(is_ready ? now_us : -1),
				  sql_int(size_with(draft, is_ready ? draft->size : 0)), sql_blob(draft->variables),
				  sql_blob(draft->log), sql_int(draft->version)),
		       NULL, NULL, err) < 0
		       ? -1
		       : 0;
}

int environments_end(struct store *store, const struct environment_draft *draft, enum environment_end how,
		     struct error *err)
{
	struct change change = {draft, .end = how};

	return store_write(store, end, &change, err) < 0 ? -1 : change.found;
}

static void append_version(sqlite3_stmt *row, void *versions)
{
	int64_t version = sqlite3_column_int64(row, 0);

	buffer_append(versions, &version, sizeof version);
}

int environments_unused(struct store *store, struct buffer *versions, struct error *err)
{
	if (owners_repair(store, "SELECT DISTINCT writer FROM environments WHERE writer IS NOT NULL",
			  "UPDATE environments SET state = 'retired', writer = NULL, retired_us = ?2 WHERE writer = ?1",
			  err) < 0)
		return -1;
	return store_query(
		store,
		"SELECT version FROM environments v WHERE state = 'retired' AND writer IS NULL AND NOT EXISTS "
		"(SELECT 1 FROM episodes e WHERE e.finished_us IS NULL AND v.owner IN (0, e.account) "
		"AND e.created_us BETWEEN v.ready_us AND v.retired_us)",
		NULL, append_version, versions, err);
}

int environments_forget(struct store *store, int64_t version, struct error *err)
{
	return store_execute(store, "DELETE FROM environments WHERE version = ?", SQL_VALUES(sql_int(version)), err);
}
