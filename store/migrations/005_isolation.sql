ALTER TABLE accounts ADD COLUMN isolation TEXT NOT NULL DEFAULT 'namespaces';
