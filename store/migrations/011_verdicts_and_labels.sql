-- What a record is about, from its start.
ALTER TABLE executions ADD COLUMN dataset TEXT;
ALTER TABLE executions ADD COLUMN problem TEXT;
ALTER TABLE executions ADD COLUMN labels TEXT; -- a compact JSON object of strings, sorted by key; NULL when it has none
ALTER TABLE executions ADD COLUMN replay_of TEXT;

-- How it was judged. All are NULL for a program that was only run.
ALTER TABLE executions ADD COLUMN verdict TEXT;
ALTER TABLE executions ADD COLUMN score REAL;
ALTER TABLE executions ADD COLUMN passed INTEGER;
ALTER TABLE executions ADD COLUMN total INTEGER;

-- 'kept', or why its request and result are not. NULL when nobody asked for them.
ALTER TABLE executions ADD COLUMN keeping TEXT;

DROP VIEW report_executions;

CREATE VIEW report_executions AS
SELECT e.id, a.name AS account, k.prefix AS key, datetime(e.created_us / 1000000, 'unixepoch') AS created_at, e.route,
	e.language, e.status, e.reason, e.cleanup_status, e.episode, e.time_us, e.cpu_us, e.queue_us, e.memory_kb,
	e.gib_us, e.charge_micros, e.verdict, e.score, e.dataset, e.problem, e.labels
FROM executions e JOIN accounts a ON a.id = e.account LEFT JOIN keys k ON k.id = e.key;
