-- An id is never used again, so a reader that pages through a set cannot run on into its replacement.
CREATE TABLE datasets (
	id INTEGER PRIMARY KEY AUTOINCREMENT,
	name TEXT NOT NULL UNIQUE,
	type TEXT NOT NULL,
	source TEXT NOT NULL,
	sha256 TEXT NOT NULL,
	row_count INTEGER NOT NULL,
	listed_count INTEGER NOT NULL, -- the rows from this position on are found only by their key
	created_us INTEGER NOT NULL
) STRICT;

CREATE TABLE dataset_rows (
	dataset INTEGER NOT NULL REFERENCES datasets (id),
	position INTEGER NOT NULL,
	key BLOB NOT NULL,  -- the id as text
	id BLOB NOT NULL,   -- the id as JSON
	body BLOB NOT NULL, -- the row as JSON
	UNIQUE (dataset, position),
	UNIQUE (dataset, key)
) STRICT;
