-- What a version was built from, as JSON. It is empty for an image, and for a version from before this column.
ALTER TABLE environments ADD COLUMN recipe BLOB NOT NULL DEFAULT x'';
