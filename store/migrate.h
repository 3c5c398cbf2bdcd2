#pragma once

#include "store/sql.h"

/* Applies, in one transaction, the files of store/migrations/ that the database has not had. Its user_version
 * counts those that it has. Call with the write lock held. */
int migrate(struct sql *sql, struct error *err);
