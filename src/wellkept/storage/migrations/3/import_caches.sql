-- Imports and syncs read their files each time. The old reports also held file names.
DROP TABLE finished_imports;
ALTER TABLE synced_folders DROP COLUMN at_rest;
