-- How many free records the account has got in that month, which is its first day.
ALTER TABLE accounts ADD COLUMN free_month TEXT;
ALTER TABLE accounts ADD COLUMN free_records INTEGER NOT NULL DEFAULT 0;

-- The `keep` that came with the request, if any did. A session's calls take that of its opening.
ALTER TABLE executions ADD COLUMN keep TEXT;

-- The free records of the turns that are under way.
CREATE TABLE turn_records (
	submission INTEGER NOT NULL,
	execution TEXT NOT NULL,
	PRIMARY KEY (submission, execution)
) STRICT, WITHOUT ROWID;

-- A turn that was lost or is to be repeated leaves no start. Nobody is told its verdicts, so they must not count.
CREATE TRIGGER turn_ended AFTER UPDATE OF owner ON submissions
WHEN new.owner IS NULL AND EXISTS (SELECT 1 FROM turn_records WHERE submission = new.number) BEGIN
	DELETE FROM executions
	WHERE id IN (SELECT execution FROM turn_records WHERE submission = new.number AND new.started_us IS NULL);
	DELETE FROM turn_records WHERE submission = new.number;
END;
