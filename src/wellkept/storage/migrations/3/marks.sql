-- The one record of what was forgotten. storage/marks.py says what each kind is a digest of.
CREATE TABLE marks (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    kind TEXT NOT NULL,
    digest BIGINT NOT NULL,
    at BIGINT NOT NULL,  -- when it was forgotten, or 0 where that makes no difference
    PRIMARY KEY (scope, kind, digest)
);

INSERT INTO marks SELECT scope, 'id', id, 0 FROM forgotten;
DROP TABLE forgotten;

INSERT INTO marks SELECT scope, 'letters', digest, at FROM tombstones;
DROP TABLE tombstones;

-- From here on, synced_wordings is only the history of the lines of items that still exist.
INSERT INTO marks SELECT DISTINCT scope, 'line', words, 0 FROM synced_wordings
WHERE NOT EXISTS (SELECT 1 FROM items WHERE items.scope = synced_wordings.scope AND id = item);
DELETE FROM synced_wordings
WHERE NOT EXISTS (SELECT 1 FROM items WHERE items.scope = synced_wordings.scope AND id = item);
CREATE INDEX synced_wordings_by_item ON synced_wordings (scope, item, words);
