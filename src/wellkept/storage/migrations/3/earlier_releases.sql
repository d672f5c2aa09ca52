-- A process of an earlier release checks the format only when it opens the store. It names one of
-- these columns before it writes anything, so from here on it fails.
ALTER TABLE scopes RENAME COLUMN revision TO last_change;
ALTER TABLE api_keys RENAME COLUMN hash TO key_hash;
