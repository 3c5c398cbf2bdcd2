-- Money is in millionths. Days are UTC. Totals, the ledger and reservations are kept by triggers, so that no way
-- of ending an execution can miss them or count it twice.

-- The operator's plan. 0 is no ceiling.
ALTER TABLE accounts ADD COLUMN max_batch_size INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN max_sessions INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN max_requests_per_minute INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN max_monthly_executions INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN max_monthly_spend_micros INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN prepaid INTEGER NOT NULL DEFAULT 0;
-- The tenant's settings. NULL leaves one to the plan.
ALTER TABLE accounts ADD COLUMN allow_new_episodes INTEGER NOT NULL DEFAULT 1;
ALTER TABLE accounts ADD COLUMN max_task_us INTEGER;
ALTER TABLE accounts ADD COLUMN monthly_spend_limit_micros INTEGER;
-- The sum of its ledger.
ALTER TABLE accounts ADD COLUMN balance_micros INTEGER NOT NULL DEFAULT 0;

ALTER TABLE executions ADD COLUMN gib_us INTEGER; -- each step's peak memory times its duration
-- The prices when it started; NULL when there were none.
ALTER TABLE executions ADD COLUMN price_execution INTEGER;
ALTER TABLE executions ADD COLUMN price_cpu_second INTEGER;
ALTER TABLE executions ADD COLUMN price_gib_second INTEGER;
ALTER TABLE executions ADD COLUMN episode TEXT;
ALTER TABLE executions ADD COLUMN task INTEGER;

CREATE INDEX executions_open_by_task ON executions (episode, task)
WHERE episode IS NOT NULL AND cleanup_status <> 'done';

-- Finished executions, by the day on which they were created. A sum is NULL until something is known of it.
CREATE TABLE usage_days (
	account INTEGER NOT NULL REFERENCES accounts,
	day TEXT NOT NULL,
	language TEXT NOT NULL,
	key INTEGER NOT NULL, -- 0 without a key
	executions INTEGER NOT NULL,
	sandbox_errors INTEGER NOT NULL,
	unmeasured INTEGER NOT NULL,
	unpriced INTEGER NOT NULL,
	time_us INTEGER,
	cpu_us INTEGER,
	gib_us INTEGER,
	charge_micros INTEGER,
	PRIMARY KEY (account, day, language, key)
) STRICT, WITHOUT ROWID;

INSERT INTO usage_days
SELECT account, date(created_us / 1000000, 'unixepoch'), coalesce(language, ''), coalesce(key, 0), count(*),
	sum(status = 'sandbox_error'), sum(time_us IS NULL OR cpu_us IS NULL), count(*), sum(time_us), sum(cpu_us),
	NULL, NULL
FROM executions WHERE status <> 'running' GROUP BY 1, 2, 3, 4;

-- A charge carries all that it was worked out from, since its execution's row expires.
CREATE TABLE ledger (
	id INTEGER PRIMARY KEY,
	account INTEGER NOT NULL REFERENCES accounts,
	created_us INTEGER NOT NULL,
	kind TEXT NOT NULL,             -- credit or charge
	amount_micros INTEGER NOT NULL, -- what it adds to the balance
	note TEXT,
	execution TEXT,
	episode TEXT,
	cpu_us INTEGER,
	gib_us INTEGER,
	price_execution INTEGER,
	price_cpu_second INTEGER,
	price_gib_second INTEGER
) STRICT;

CREATE INDEX ledger_credits ON ledger (account, created_us) WHERE kind = 'credit';

CREATE TRIGGER ledger_no_update BEFORE UPDATE ON ledger BEGIN
	SELECT RAISE(ABORT, 'the ledger is append-only');
END;

CREATE TRIGGER ledger_no_delete BEFORE DELETE ON ledger BEGIN
	SELECT RAISE(ABORT, 'the ledger is append-only');
END;

CREATE TRIGGER ledger_balance AFTER INSERT ON ledger BEGIN
	UPDATE accounts SET balance_micros = balance_micros + new.amount_micros WHERE id = new.account;
END;

CREATE TRIGGER execution_ended AFTER UPDATE OF status ON executions
WHEN old.status = 'running' AND new.status <> 'running' BEGIN
	INSERT INTO usage_days
	VALUES (new.account, date(new.created_us / 1000000, 'unixepoch'), coalesce(new.language, ''),
		coalesce(new.key, 0), 1, new.status = 'sandbox_error', new.time_us IS NULL OR new.cpu_us IS NULL,
		new.charge_micros IS NULL, new.time_us, new.cpu_us, new.gib_us, new.charge_micros)
	ON CONFLICT (account, day, language, key) DO UPDATE SET
		executions = executions + 1,
		sandbox_errors = sandbox_errors + excluded.sandbox_errors,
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

CREATE TABLE challenges (
	account INTEGER NOT NULL REFERENCES accounts,
	name TEXT NOT NULL,
	updated_us INTEGER NOT NULL,
	body BLOB NOT NULL, -- JSON
	UNIQUE (account, name)
) STRICT;

CREATE TABLE episodes (
	id TEXT PRIMARY KEY, -- sorts by time
	account INTEGER NOT NULL REFERENCES accounts,
	key INTEGER REFERENCES keys,
	challenge TEXT,
	dataset TEXT,
	idempotency_key BLOB,
	request_hash BLOB,
	created_us INTEGER NOT NULL,
	finished_us INTEGER,
	status TEXT NOT NULL, -- queued, running, cancelling, completed, cancelled or failed
	task_count INTEGER NOT NULL,
	tasks_to_pass INTEGER NOT NULL,
	accepted_tasks INTEGER, -- NULL unless it has a score
	queued_tasks INTEGER NOT NULL,
	open_tasks INTEGER NOT NULL, -- queued or running
	-- The account's ceilings and the prices, as they were at the start.
	max_timeout_seconds INTEGER NOT NULL,
	max_memory_mb INTEGER NOT NULL,
	price_execution INTEGER,
	price_cpu_second INTEGER,
	price_gib_second INTEGER,
	max_price_micros INTEGER,
	reserved_micros INTEGER NOT NULL, -- the most that its open tasks can still cost
	texts_expired INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE INDEX episodes_by_account ON episodes (account, id);
CREATE INDEX episodes_open ON episodes (account, id) WHERE finished_us IS NULL;
CREATE INDEX episodes_with_texts ON episodes (finished_us) WHERE NOT texts_expired;
CREATE UNIQUE INDEX episodes_by_idempotency_key ON episodes (account, idempotency_key)
WHERE idempotency_key IS NOT NULL;

-- A task keeps its own copy of its last execution's figures, since that row expires.
CREATE TABLE tasks (
	episode TEXT NOT NULL REFERENCES episodes,
	position INTEGER NOT NULL,
	id BLOB NOT NULL, -- JSON
	language TEXT,
	status TEXT NOT NULL, -- queued, running, completed, cancelled or failed
	verdict TEXT,
	attempts INTEGER NOT NULL DEFAULT 0,
	faults INTEGER NOT NULL DEFAULT 0, -- the attempts that ended without a verdict, other than those that were lost
	execution TEXT,
	time_us INTEGER,
	cpu_us INTEGER,
	memory_kb INTEGER,
	max_price_micros INTEGER NOT NULL,
	charge_micros INTEGER,
	PRIMARY KEY (episode, position)
) STRICT, WITHOUT ROWID;

CREATE INDEX tasks_queued ON tasks (episode, position) WHERE status = 'queued';
CREATE INDEX tasks_running ON tasks (episode, position) WHERE status = 'running';

CREATE TRIGGER task_moved AFTER UPDATE OF status ON tasks WHEN old.status IN ('queued', 'running') BEGIN
	UPDATE episodes SET
		status = iif(status = 'queued', 'running', status),
		queued_tasks = queued_tasks + (new.status = 'queued') - (old.status = 'queued'),
		open_tasks = open_tasks - (new.status NOT IN ('queued', 'running')),
		reserved_micros = reserved_micros - iif(new.status IN ('queued', 'running'), 0, new.max_price_micros)
	WHERE id = new.episode;
END;

-- Code and output, as JSON, apart from the results so that they can expire sooner. Position -1 is the episode's own.
CREATE TABLE episode_texts (
	episode TEXT NOT NULL REFERENCES episodes,
	position INTEGER NOT NULL,
	output BLOB,
	input BLOB,
	UNIQUE (episode, position)
) STRICT;

-- For operators' own queries. Later versions may add columns to these, but rename and remove none.

CREATE VIEW report_accounts AS
SELECT name AS account, datetime(created_us / 1000000, 'unixepoch') AS created_at, disabled, prepaid, balance_micros
FROM accounts;

CREATE VIEW report_usage AS
SELECT a.name AS account, u.day, u.language, k.prefix AS key, u.executions, u.sandbox_errors, u.unmeasured,
	u.unpriced, u.time_us, u.cpu_us, u.gib_us, u.charge_micros
FROM usage_days u JOIN accounts a ON a.id = u.account LEFT JOIN keys k ON k.id = u.key;

CREATE VIEW report_executions AS
SELECT e.id, a.name AS account, k.prefix AS key, datetime(e.created_us / 1000000, 'unixepoch') AS created_at, e.route,
	e.language, e.status, e.reason, e.cleanup_status, e.episode, e.time_us, e.cpu_us, e.queue_us, e.memory_kb,
	e.gib_us, e.charge_micros
FROM executions e JOIN accounts a ON a.id = e.account LEFT JOIN keys k ON k.id = e.key;

CREATE VIEW report_ledger AS
SELECT l.id, a.name AS account, datetime(l.created_us / 1000000, 'unixepoch') AS created_at, l.kind, l.amount_micros,
	l.note, l.execution, l.episode, l.cpu_us, l.gib_us, l.price_execution, l.price_cpu_second, l.price_gib_second
FROM ledger l JOIN accounts a ON a.id = l.account;

CREATE VIEW report_episodes AS
SELECT e.id, a.name AS account, datetime(e.created_us / 1000000, 'unixepoch') AS created_at, e.challenge, e.dataset,
	e.status, e.task_count, e.accepted_tasks, e.accepted_tasks >= e.tasks_to_pass AS passed, e.max_price_micros,
	e.reserved_micros, (SELECT sum(charge_micros) FROM tasks WHERE episode = e.id) AS charge_micros
FROM episodes e JOIN accounts a ON a.id = e.account;
