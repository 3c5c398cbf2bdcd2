ALTER TABLE keys ADD COLUMN name TEXT;

CREATE INDEX keys_by_account ON keys (account);

-- With sandbox_errors, these split the executions by status. The rest completed.
ALTER TABLE usage_days ADD COLUMN errors INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage_days ADD COLUMN timeouts INTEGER NOT NULL DEFAULT 0;

UPDATE usage_days SET errors = past.errors, timeouts = past.timeouts
FROM (SELECT account, date(created_us / 1000000, 'unixepoch') AS day, coalesce(language, '') AS language,
		coalesce(key, 0) AS key, sum(status = 'error') AS errors, sum(status = 'timeout') AS timeouts
	FROM executions GROUP BY 1, 2, 3, 4) past
WHERE (usage_days.account, usage_days.day, usage_days.language, usage_days.key) =
	(past.account, past.day, past.language, past.key);

DROP TRIGGER execution_ended;

CREATE TRIGGER execution_ended AFTER UPDATE OF status ON executions
WHEN old.status = 'running' AND new.status <> 'running' BEGIN
	INSERT INTO usage_days
	VALUES (new.account, date(new.created_us / 1000000, 'unixepoch'), coalesce(new.language, ''),
		coalesce(new.key, 0), 1, new.status = 'sandbox_error', new.time_us IS NULL OR new.cpu_us IS NULL,
		new.charge_micros IS NULL, new.time_us, new.cpu_us, new.gib_us, new.charge_micros,
		new.status = 'error', new.status = 'timeout')
	ON CONFLICT (account, day, language, key) DO UPDATE SET
		executions = executions + 1,
		sandbox_errors = sandbox_errors + excluded.sandbox_errors,
		errors = errors + excluded.errors,
		timeouts = timeouts + excluded.timeouts,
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
	u.unpriced, u.time_us, u.cpu_us, u.gib_us, u.charge_micros, u.errors, u.timeouts
FROM usage_days u JOIN accounts a ON a.id = u.account LEFT JOIN keys k ON k.id = u.key;
