#include "core/base/asset.h"
#include "store/sql.h"

#include <errno.h>
#include <stdio.h>

#define MIGRATIONS "store/migrations/"

static int apply_from(struct sql *sql, int64_t version, struct error *err)
{
	char pragma[64];
	int64_t number = 0;

	for (const struct asset *asset = NULL; (asset = asset_next(MIGRATIONS, asset));)
		if (++number > version && sql_script(sql, asset->content.data, err) < 0)
			return error_wrap(err, "%s", asset->name);
	snprintf(pragma, sizeof pragma, "PRAGMA user_version = %lld; COMMIT", (long long)number);
	return sql_script(sql, pragma, err);
}

int migrate_count(struct sql *sql, int64_t *version, struct error *err)
{
	int64_t latest = 0;

	for (const struct asset *asset = NULL; (asset = asset_next(MIGRATIONS, asset));)
		latest++;
	if (sql_run(sql, "PRAGMA user_version", NULL, sql_row_integer, version, err) < 0)
		return -1;
	if (*version <= latest)
		return (int)(latest - *version);
	error_set(err, 0, "the database has schema %lld, from a newer Proctor; this one knows up to %lld",
		  (long long)*version, (long long)latest);
	return error_coded(err, EPROTO);
}

int migrate(struct sql *sql, struct error *err)
{
	int64_t version = 0;
	int count = migrate_count(sql, &version, err);

	if (count <= 0)
		return count;
	if (sql_script(sql, "BEGIN IMMEDIATE", err) == 0 && apply_from(sql, version, err) == 0)
		return 0;
	sql_script(sql, "ROLLBACK", &(struct error){0});
	return -1;
}
