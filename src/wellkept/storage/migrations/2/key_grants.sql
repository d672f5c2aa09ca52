-- The shared scopes that a key may read and write, as JSON lists, and whether it may leave its project.
ALTER TABLE api_keys ADD COLUMN read_shared TEXT NOT NULL DEFAULT '[]';
ALTER TABLE api_keys ADD COLUMN write_shared TEXT NOT NULL DEFAULT '[]';
ALTER TABLE api_keys ADD COLUMN any_project SMALLINT NOT NULL DEFAULT 0;
