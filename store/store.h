/* The database. SQLite before 3.51.3 can lose a commit that races a checkpoint on another connection, so every
 * write, in every process, happens under one file lock. The threads of a process commit in groups. */
#pragma once

#include "core/base/error.h"

struct sql;
struct store;

#define auto_store __attribute__((cleanup(store_close)))

/* Opens the database in `state_dir`, creating and migrating it as needed. Safe to share between threads. */
struct store *store_open(const char *state_dir, struct error *err);
void store_close(struct store **store);

/* How many migrations store_open() would apply to a database that has had any. Changes nothing. Fails with EPROTO for
 * one from a newer Proctor. */
int store_missing_migrations(const char *state_dir, struct error *err);
