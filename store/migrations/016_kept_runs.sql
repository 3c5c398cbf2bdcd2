ALTER TABLE accounts ADD COLUMN keep INTEGER NOT NULL DEFAULT 0; -- an enum keep
ALTER TABLE accounts ADD COLUMN kept_bytes INTEGER NOT NULL DEFAULT 0;

-- For the records of its attempts.
ALTER TABLE episodes ADD COLUMN labels TEXT;
ALTER TABLE episodes ADD COLUMN keep INTEGER NOT NULL DEFAULT 0;

-- On the record of a reward's item that did not run: the record of the item with the same code and tests, which did.
ALTER TABLE executions ADD COLUMN same_as TEXT;

-- A run's request and result as one JSON text. Each byte 1 in it stands for the next of its parts.
CREATE TABLE kept_runs (
	number INTEGER PRIMARY KEY,
	account INTEGER NOT NULL REFERENCES accounts,
	execution TEXT NOT NULL,
	kept_us INTEGER NOT NULL,
	bytes INTEGER NOT NULL,
	text BLOB NOT NULL,
	UNIQUE (account, execution)
) STRICT;

-- A large value, once for all of an account's runs that have it.
CREATE TABLE kept_parts (
	number INTEGER PRIMARY KEY,
	account INTEGER NOT NULL REFERENCES accounts,
	digest BLOB NOT NULL,
	bytes INTEGER NOT NULL,
	text BLOB NOT NULL,
	UNIQUE (account, digest)
) STRICT;

CREATE TABLE kept_links (
	run INTEGER NOT NULL,
	position INTEGER NOT NULL,
	part INTEGER NOT NULL,
	PRIMARY KEY (run, position)
) STRICT, WITHOUT ROWID;

CREATE INDEX kept_links_by_part ON kept_links (part);

CREATE TRIGGER kept_run_added AFTER INSERT ON kept_runs BEGIN
	UPDATE accounts SET kept_bytes = kept_bytes + new.bytes WHERE id = new.account;
END;

CREATE TRIGGER kept_run_removed AFTER DELETE ON kept_runs BEGIN
	UPDATE accounts SET kept_bytes = kept_bytes - old.bytes WHERE id = old.account;
	DELETE FROM kept_links WHERE run = old.number;
END;

CREATE TRIGGER kept_link_removed AFTER DELETE ON kept_links
WHEN NOT EXISTS (SELECT 1 FROM kept_links WHERE part = old.part) BEGIN
	DELETE FROM kept_parts WHERE number = old.part;
END;

CREATE TRIGGER kept_part_added AFTER INSERT ON kept_parts BEGIN
	UPDATE accounts SET kept_bytes = kept_bytes + new.bytes WHERE id = new.account;
END;

CREATE TRIGGER kept_part_removed AFTER DELETE ON kept_parts BEGIN
	UPDATE accounts SET kept_bytes = kept_bytes - old.bytes WHERE id = old.account;
END;

CREATE TRIGGER kept_record_removed AFTER DELETE ON executions WHEN old.keeping = 'kept' BEGIN
	DELETE FROM kept_runs WHERE account = old.account AND execution = old.id;
END;

-- A turn that is repeated gives the earlier turn's record another id.
CREATE TRIGGER kept_record_moved AFTER UPDATE OF id ON executions BEGIN
	UPDATE kept_runs SET execution = new.id WHERE account = old.account AND execution = old.id;
END;
