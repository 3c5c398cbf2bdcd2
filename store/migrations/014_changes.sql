-- Who changed which account. The actor is a key, or a command's user, or with neither a request in local mode.
CREATE TABLE changes (
	id INTEGER PRIMARY KEY,
	created_us INTEGER NOT NULL,
	actor_key INTEGER REFERENCES keys,
	actor_user TEXT,
	actor_sudo_user TEXT,
	action TEXT NOT NULL,
	account INTEGER NOT NULL REFERENCES accounts,
	key TEXT, -- the prefix of the key that it concerns
	-- JSON objects of the values that differ. The first is NULL for what did not exist.
	before TEXT,
	after TEXT NOT NULL,
	note TEXT,
	idempotency_key BLOB,
	request_hash BLOB
) STRICT;

CREATE INDEX changes_by_account ON changes (account);
CREATE UNIQUE INDEX changes_by_idempotency_key ON changes (account, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX keys_of_admins ON keys (account) WHERE scope = 'admin' AND revoked_us IS NULL;

CREATE TRIGGER changes_no_update BEFORE UPDATE ON changes BEGIN
	SELECT RAISE(ABORT, 'the log of changes is append-only');
END;

CREATE TRIGGER changes_no_delete BEFORE DELETE ON changes BEGIN
	SELECT RAISE(ABORT, 'the log of changes is append-only');
END;
