-- The index that searches of records read. All of it is derived from `executions`, in the background.

-- A span has an account's records from the end of the span before it up to, but without, its own. Those after the
-- last span are the account's tail.
CREATE TABLE record_spans (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
	end_id TEXT NOT NULL,
	version INTEGER NOT NULL DEFAULT 0, -- counts the changes to its records
	stale_since INTEGER DEFAULT 0, -- in seconds; NULL while its columns and the facts below are true
	sealed_version INTEGER,
	records INTEGER,
	first_us INTEGER,
	last_us INTEGER,
	crowded INTEGER, -- some of its labels have no column
	UNIQUE (account, end_id)
) STRICT;

CREATE INDEX record_spans_stale ON record_spans (account) WHERE stale_since IS NOT NULL;

CREATE TABLE record_columns (
	span INTEGER NOT NULL REFERENCES record_spans ON DELETE CASCADE,
	name TEXT NOT NULL,
	data BLOB NOT NULL,
	UNIQUE (span, name)
) STRICT;

-- The accounts whose tails may be long enough to cut.
CREATE TABLE record_tails (account INTEGER PRIMARY KEY REFERENCES accounts ON DELETE CASCADE) STRICT;

INSERT INTO record_tails SELECT id FROM accounts;

-- Writing to this view makes stale the span, if any, that the id belongs in.
CREATE VIEW record_changes (account, id) AS SELECT 0, '' WHERE 0;

CREATE TRIGGER record_changed INSTEAD OF INSERT ON record_changes BEGIN
	UPDATE record_spans SET version = version + 1, stale_since = coalesce(stale_since, CAST(strftime('%s') AS INTEGER))
	WHERE id = (SELECT id FROM record_spans WHERE account = new.account AND end_id > new.id ORDER BY end_id LIMIT 1);
END;

-- Nearly every record begins and ends in the tail, where these triggers write nothing. A tail is pointed out only now
-- and then, since a count would add a page to every commit.
CREATE TRIGGER record_tail_grew AFTER INSERT ON executions WHEN random() % 256 = 0 BEGIN
	INSERT INTO record_tails VALUES (new.account) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER record_added AFTER INSERT ON executions
WHEN new.id < (SELECT max(end_id) FROM record_spans WHERE account = new.account) BEGIN
	INSERT INTO record_changes VALUES (new.account, new.id);
END;

CREATE TRIGGER record_updated AFTER UPDATE OF id, account, status, reason, verdict, route, language, dataset,
	problem, episode, keeping, created_us, score, labels ON executions
WHEN new.account <> old.account OR
	min(old.id, new.id) < (SELECT max(end_id) FROM record_spans WHERE account = new.account) BEGIN
	INSERT INTO record_changes VALUES (old.account, old.id), (new.account, new.id);
END;

CREATE TRIGGER record_removed AFTER DELETE ON executions BEGIN
	INSERT INTO record_changes VALUES (old.account, old.id);
END;
