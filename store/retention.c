#include "store/retention.h"

#include "store/sql.h"

/* An id starts with its time. A lost attempt stays until its task has learnt of it. */
#define OLD_EXECUTIONS                                                                                                 \
	"SELECT id FROM executions WHERE id < printf('exec_%013x', ?) AND cleanup_status = 'done' AND "                \
	"id NOT IN (SELECT execution FROM tasks INDEXED BY tasks_running WHERE status = 'running')"
#define OLDEST_EPISODE                                                                                                 \
	"SELECT id FROM episodes INDEXED BY episodes_with_texts WHERE NOT texts_expired AND finished_us < ? "          \
	"ORDER BY finished_us, id LIMIT 1"

/* Both look first, so that an idle service takes no write lock. */

int retention_expire_executions(struct store *store, int64_t before_unix_us, struct error *err)
{
	const struct sql_value *values = SQL_VALUES(sql_int(before_unix_us));
	int found = store_query(store, OLD_EXECUTIONS " LIMIT 1", values, NULL, NULL, err);

	if (found <= 0)
		return found;
	return store_execute(store, "DELETE FROM executions WHERE id IN (" OLD_EXECUTIONS " LIMIT 500)", values, err);
}

static int expire_texts(struct sql *sql, void *values, struct error *err)
{
	if (sql_run(sql, "DELETE FROM episode_texts WHERE episode = (" OLDEST_EPISODE ")", values, NULL, NULL, err) < 0)
		return -1;
	return sql_run(sql, "UPDATE episodes SET texts_expired = 1 WHERE id = (" OLDEST_EPISODE ")", values, NULL, NULL,
		       err);
}

int retention_expire_texts(struct store *store, int64_t before_unix_us, struct error *err)
{
	const struct sql_value *values = SQL_VALUES(sql_int(before_unix_us));
	int found = store_query(store, OLDEST_EPISODE, values, NULL, NULL, err);

	return found > 0 ? store_write(store, expire_texts, (void *)values, err) : found;
}
