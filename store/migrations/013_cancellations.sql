-- Those of `errors` that were cancelled. Days whose executions have expired cannot be split, and stay as they are.
ALTER TABLE usage_days ADD COLUMN cancelled INTEGER NOT NULL DEFAULT 0;

UPDATE usage_days SET cancelled = min(past.cancelled, errors)
FROM (SELECT account, date(created_us / 1000000, 'unixepoch') AS day, coalesce(language, '') AS language,
		coalesce(key, 0) AS key, count(*) AS cancelled
	FROM executions WHERE reason = 'cancelled' AND status = 'error' GROUP BY 1, 2, 3, 4) past
WHERE (usage_days.account, usage_days.day, usage_days.language, usage_days.key) =
	(past.account, past.day, past.language, past.key);

DROP TRIGGER execution_ended;

CREATE TRIGGER execution_ended AFTER UPDATE OF status ON executions
WHEN old.status = 'running' AND new.status <> 'running' BEGIN
	INSERT INTO usage_days (account, day, language, key, executions, sandbox_errors, unmeasured, unpriced, time_us,
		cpu_us, gib_us, charge_micros, errors, timeouts, cancelled)
	VALUES (new.account, date(new.created_us / 1000000, 'unixepoch'), coalesce(new.language, ''),
		coalesce(new.key, 0), 1, new.status = 'sandbox_error', new.time_us IS NULL OR new.cpu_us IS NULL,
		new.charge_micros IS NULL, new.time_us, new.cpu_us, new.gib_us, new.charge_micros,
		new.status = 'error', new.status = 'timeout', new.status = 'error' AND new.reason IS 'cancelled')
	ON CONFLICT (account, day, language, key) DO UPDATE SET
		executions = executions + 1,
		sandbox_errors = sandbox_errors + excluded.sandbox_errors,
		errors = errors + excluded.errors,
		timeouts = timeouts + excluded.timeouts,
		cancelled = cancelled + excluded.cancelled,
		unmeasured = unmeasured + excluded.unmeasured,
		unpriced = unpriced + excluded.unpriced,
		time_us = coalesce(time_us + excluded.time_us, time_us, excluded.time_us),
		cpu_us = coalesce(cpu_us + excluded.cpu_us, cpu_us, excluded.cpu_us),
		gib_us = coalesce(gib_us + excluded.gib_us, gib_us, excluded.gib_us),
		charge_micros = coalesce(charge_micros + excluded.charge_micros, charge_micros, excluded.charge_micros);
	INSERT INTO ledger (account, created_us, kind, amount_micros, execution, episode, cpu_us, gib_us,
		price_execution, price_cpu_second, price_gib_second)
	SELECT new.account, new.created_us, 'charge', -new.charge_micros, new.id, new.episode, new.cpu_us, new.gib_us,
		new.price_execution, new.price_cpu_second, new.price_gib_second
	WHERE new.charge_micros > 0;
END;

DROP VIEW report_usage;

CREATE VIEW report_usage AS
SELECT a.name AS account, u.day, u.language, k.prefix AS key, u.executions, u.sandbox_errors, u.unmeasured,
	u.unpriced, u.time_us, u.cpu_us, u.gib_us, u.charge_micros, u.errors, u.timeouts,
	u.errors - u.cancelled AS program_errors, u.cancelled
FROM usage_days u JOIN accounts a ON a.id = u.account LEFT JOIN keys k ON k.id = u.key;
