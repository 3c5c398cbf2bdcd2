-- Times are microseconds; moments count from the Unix epoch. NULL means unknown, never zero.

CREATE TABLE accounts (
	id INTEGER PRIMARY KEY,
	name TEXT NOT NULL UNIQUE,
	created_us INTEGER NOT NULL,
	disabled INTEGER NOT NULL DEFAULT 0,
	-- The operator's ceilings. 0 leaves one to the configuration.
	max_timeout_seconds INTEGER NOT NULL DEFAULT 0,
	max_memory_mb INTEGER NOT NULL DEFAULT 0,
	max_concurrency INTEGER NOT NULL DEFAULT 0
) STRICT;

INSERT INTO accounts (id, name, created_us) VALUES (1, 'local', CAST(strftime('%s') AS INTEGER) * 1000000);

CREATE TABLE keys (
	id INTEGER PRIMARY KEY,
	account INTEGER NOT NULL REFERENCES accounts,
	hash BLOB NOT NULL UNIQUE,
	prefix TEXT NOT NULL UNIQUE,
	scope TEXT NOT NULL,
	created_us INTEGER NOT NULL,
	revoked_us INTEGER
) STRICT;

-- Ids sort by time, so that new rows go to the end of the table and of the account's index.
CREATE TABLE executions (
	id TEXT PRIMARY KEY,
	account INTEGER NOT NULL REFERENCES accounts,
	key INTEGER REFERENCES keys,
	route TEXT NOT NULL,
	language TEXT,
	created_us INTEGER NOT NULL,
	owner INTEGER NOT NULL, -- the byte of owners.lock that the recording process holds while it lives
	status TEXT NOT NULL,
	reason TEXT,
	cleanup_status TEXT NOT NULL,
	finished_us INTEGER,
	time_us INTEGER,
	cpu_us INTEGER,
	queue_us INTEGER,
	memory_kb INTEGER,
	charge_micros INTEGER
) STRICT, WITHOUT ROWID;

CREATE INDEX executions_by_account ON executions (account, id);
CREATE INDEX executions_open ON executions (id) WHERE cleanup_status <> 'done';
