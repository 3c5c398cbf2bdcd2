#include "store/store.h"

#include "core/base/clock.h"
#include "core/base/scope.h"
#include "store/sql.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/file.h>

_Static_assert(SQLITE_VERSION_NUMBER >= 3037000, "Proctor needs SQLite 3.37 or later, for STRICT tables");

#define DATABASE "proctor.db"
#define LOCK_WAIT_US (8 * SECOND_US)
#define CROWDED_US (20 * MS_US)
#define COMMITS_BETWEEN_WRITEBACKS 64
#define MOST_READERS_APART 4

/* On the stack of the thread that waits for it. */
struct write {
	struct write *next;
	store_work_fn *work;
	void *context;
	struct error *err;
	int status;
	bool done;
	sem_t wake; /* it is done, or its thread is to commit the next group */
};

struct store {
	int dir_fd, lock_fd, owners_fd;
	int64_t owner;
	char path[PATH_MAX];
	struct sql *writer, *reader;
	sem_t readers_apart; /* how many more there may be */
	pthread_mutex_t read_mutex, queue_mutex;
	struct write *first, **last;
	bool committing;
	int64_t commits;
	_Atomic int64_t crowded_until_us; /* a write had to queue lately */
};

static int open_file(int dir_fd, const char *name)
{
	return openat(dir_fd, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

/* Polls, since flock() has no timeout and a stopped process could hold the lock for ever. */
static int lock_writes(struct store *store, struct error *err)
{
	int64_t deadline_us = clock_now_us() + LOCK_WAIT_US;

	for (int64_t pause_us = 20; flock(store->lock_fd, LOCK_EX | LOCK_NB) < 0;
	     pause_us = min64(pause_us * 3 / 2, 2 * MS_US)) {
		if (errno != EWOULDBLOCK || clock_now_us() > deadline_us)
			return error_set(err, 0, "database: another process holds the write lock");
		clock_sleep_us(pause_us);
	}
	return 0;
}

static struct flock owner_byte(int64_t owner)
{
	return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = owner, .l_len = 1};
}

static int open_files(struct store *store, const char *state_dir, struct error *err)
{
	int dir_fd = store->dir_fd = open(state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	randombytes_buf(&store->owner, sizeof store->owner);
	store->owner &= INT64_MAX / 2;
	struct flock mine = owner_byte(store->owner);

	if (dir_fd < 0 || (store->lock_fd = open_file(dir_fd, "write.lock")) < 0 ||
	    (store->owners_fd = open_file(dir_fd, "owners.lock")) < 0 ||
	    fcntl(store->owners_fd, F_OFD_SETLK, &mine) < 0)
		return error_set(err, errno, "open the state directory %s", state_dir);
	/* Only when it is missing: closing the database by any other means drops this process's locks on it. */
	if (faccessat(dir_fd, DATABASE, F_OK, 0) < 0 && close(open_file(dir_fd, DATABASE)) < 0)
		return error_set(err, 0, "cannot create the database in %s", state_dir);
	return 0;
}

static int connect_both(struct store *store, const char *state_dir, struct error *err)
{
	snprintf(store->path, sizeof store->path, "%s/" DATABASE, state_dir);
	/* NORMAL survives any crash of ours. Only a power cut can lose the last commits. */
	if (!(store->writer = sql_open(store->path, err)) ||
	    sql_script(store->writer,
		       "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
		       "PRAGMA journal_size_limit = 67108864; PRAGMA wal_autocheckpoint = 2000",
		       err) < 0 ||
	    migrate(store->writer, err) < 0 || !(store->reader = sql_open(store->path, err)))
		return -1;
	return sql_script(store->reader, "PRAGMA query_only = ON", err);
}

struct store *store_open(const char *state_dir, struct error *err)
{
	struct store *store = malloc(sizeof *store);

	if (!store) {
		error_set(err, errno, "open the database");
		return NULL;
	}
	*store = (struct store){.dir_fd = -1,
				.lock_fd = -1,
				.owners_fd = -1,
				.read_mutex = PTHREAD_MUTEX_INITIALIZER,
				.queue_mutex = PTHREAD_MUTEX_INITIALIZER,
				.last = &store->first};
	sem_init(&store->readers_apart, 0, MOST_READERS_APART);
	if (open_files(store, state_dir, err) < 0 || lock_writes(store, err) < 0 ||
	    connect_both(store, state_dir, err) < 0)
		store_close(&store);
	else
		flock(store->lock_fd, LOCK_UN);
	return store;
}

void store_close(struct store **pointer)
{
	struct store *store = *pointer;

	if (!store)
		return;
	/* Closing may checkpoint. */
	if (store->writer)
		lock_writes(store, &(struct error){0});
	sql_close(store->reader);
	sql_close(store->writer);
	close_fd(&store->dir_fd);
	close_fd(&store->lock_fd);
	close_fd(&store->owners_fd);
	sem_destroy(&store->readers_apart);
	free(store);
	*pointer = NULL;
}

int store_missing_migrations(const char *state_dir, struct error *err)
{
	auto_close int dir_fd = open(state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	auto_close int lock_fd = open_file(dir_fd, "write.lock");
	char path[PATH_MAX];
	int64_t version = 0;

	snprintf(path, sizeof path, "%s/" DATABASE, state_dir);
	/* Closing may checkpoint. */
	if (lock_writes(&(struct store){.lock_fd = lock_fd}, err) < 0)
		return -1;
	struct sql *sql = sql_open(path, err);
	int count = sql ? migrate_count(sql, &version, err) : -1;

	sql_close(sql);
	return version || count < 0 ? count : 0;
}

int store_open_file(const struct store *store, const char *name)
{
	return open_file(store->dir_fd, name);
}

int64_t store_owner(const struct store *store)
{
	return store->owner;
}

bool store_owner_lives(const struct store *store, int64_t owner)
{
	struct flock probe = owner_byte(owner);

	return owner == store->owner || fcntl(store->owners_fd, F_OFD_GETLK, &probe) < 0 || probe.l_type != F_UNLCK;
}

/* Returns -1 only when the whole transaction is lost. */
static int run_one(struct sql *sql, struct write *write, struct error *err)
{
	if (sql_run(sql, "SAVEPOINT work", NULL, NULL, NULL, err) < 0)
		return -1;
	write->status = write->work(sql, write->context, write->err);
	if (write->status < 0 && !sql_in_transaction(sql)) {
		*err = *write->err;
		return -1;
	}
	if (write->status < 0 && sql_run(sql, "ROLLBACK TO work", NULL, NULL, NULL, err) < 0)
		return -1;
	return sql_run(sql, "RELEASE work", NULL, NULL, NULL, err);
}

static int run_group(struct sql *sql, struct write *group, struct error *err)
{
	int status = sql_run(sql, "BEGIN IMMEDIATE", NULL, NULL, NULL, err);

	/* Work that is alone needs no savepoint, which would copy every page that it changes. */
	if (status >= 0 && !group->next)
		status = group->status = group->work(sql, group->context, err);
	else
		for (struct write *write = group; status >= 0 && write; write = write->next)
			status = run_one(sql, write, err);
	if (status >= 0)
		status = sql_run(sql, "COMMIT", NULL, NULL, NULL, err);
	if (sql_in_transaction(sql))
		sql_run(sql, "ROLLBACK", NULL, NULL, NULL, &(struct error){0});
	return status;
}

/* Moves what has queued up to *end, and returns the new end. */
static struct write **take_queue(struct store *store, struct write **end)
{
	pthread_mutex_lock(&store->queue_mutex);
	if ((*end = store->first))
		end = store->last;
	store->first = NULL;
	store->last = &store->first;
	pthread_mutex_unlock(&store->queue_mutex);
	return end;
}

static struct write *commit_group(struct store *store)
{
	struct write *group, **end = take_queue(store, &group);
	struct error err;

	/* A commit costs more than the work in it. So on a busy CPU, threads that are about to write get to join this
	 * one; on an idle CPU this returns at once. */
	if (clock_now_us() < store->crowded_until_us)
		sched_yield();
	int status = lock_writes(store, &err);

	if (status == 0) {
		take_queue(store, end);
		status = run_group(store->writer, group, &err);
		flock(store->lock_fd, LOCK_UN);
	}
	for (struct write *write = group; status < 0 && write; write = write->next) {
		write->status = -1;
		*write->err = err;
	}
	return group;
}

/* A checkpoint holds the write lock until the log is on the disk, so the disk is set to work beforehand. SQLite keeps
 * no locks on this file, which closing it could drop. */
static void start_writeback(const struct store *store)
{
	auto_close int fd = openat(store->dir_fd, DATABASE "-wal", O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

	sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* No lock is held while threads are woken, or each would wake only to wait for it. */
static void lead(struct store *store)
{
	struct write *group = commit_group(store);
	bool writes_back = ++store->commits % COMMITS_BETWEEN_WRITEBACKS == 0;

	pthread_mutex_lock(&store->queue_mutex);
	struct write *successor = store->first;

	store->committing = successor;
	pthread_mutex_unlock(&store->queue_mutex);
	if (successor)
		sem_post(&successor->wake);
	for (struct write *write = group, *next; write; write = next) {
		next = write->next;
		write->done = true;
		sem_post(&write->wake);
	}
	if (writes_back)
		start_writeback(store);
}

/* Whichever thread finds no commit under way commits everything that has queued up. */
int store_write(struct store *store, store_work_fn *work, void *context, struct error *err)
{
	struct write mine = {.work = work, .context = context, .err = err};

	sem_init(&mine.wake, 0, 0);
	pthread_mutex_lock(&store->queue_mutex);
	bool follows = store->committing;

	*store->last = &mine;
	store->last = &mine.next;
	store->committing = true;
	pthread_mutex_unlock(&store->queue_mutex);
	if (follows)
		store->crowded_until_us = clock_now_us() + CROWDED_US;
	while (follows && sem_wait(&mine.wake) < 0)
		;
	if (!mine.done)
		lead(store);
	sem_destroy(&mine.wake);
	return mine.status; /* NOLINT(clang-analyzer-core.StackAddressEscape): it has left the queue */
}

int store_read(struct store *store, store_work_fn *work, void *context, struct error *err)
{
	pthread_mutex_lock(&store->read_mutex);
	int status = work(store->reader, context, err);

	pthread_mutex_unlock(&store->read_mutex);
	return status;
}

/* Closing it makes no checkpoint, since it is never the last. Little is read twice, so the cache is small. */
int store_read_apart(struct store *store, store_work_fn *work, void *context, struct error *err)
{
	while (sem_wait(&store->readers_apart) < 0)
		;
	struct sql *sql = sql_open(store->path, err);
	int status = sql ? sql_script(sql, "PRAGMA query_only = ON; PRAGMA cache_size = 128; BEGIN", err) : -1;

	if (status == 0)
		status = work(sql, context, err);
	sql_close(sql);
	sem_post(&store->readers_apart);
	return status;
}

struct statement {
	const char *text;
	const struct sql_value *values;
	sql_row_fn *row;
	void *context;
};

static int run_statement(struct sql *sql, void *context, struct error *err)
{
	const struct statement *statement = context;

	return sql_run(sql, statement->text, statement->values, statement->row, statement->context, err);
}

int store_execute(struct store *store, const char *text, const struct sql_value *values, struct error *err)
{
	return store_write(store, run_statement, &(struct statement){text, values, NULL, NULL}, err);
}

int store_query(struct store *store, const char *text, const struct sql_value *values, sql_row_fn *row, void *context,
		struct error *err)
{
	return store_read(store, run_statement, &(struct statement){text, values, row, context}, err);
}

int store_change(struct store *store, const char *text, const struct sql_value *values, sql_row_fn *row, void *context,
		 struct error *err)
{
	return store_write(store, run_statement, &(struct statement){text, values, row, context}, err);
}

int store_maintain(struct store *store, const char *script, struct error *err)
{
	if (lock_writes(store, err) < 0)
		return -1;
	int status = sql_script(store->writer, script, err);

	flock(store->lock_fd, LOCK_UN);
	return status;
}
