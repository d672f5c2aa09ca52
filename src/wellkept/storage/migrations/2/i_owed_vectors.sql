-- Items that are indexed by keyword, and whose passages are still to be embedded.
CREATE TABLE owed_vectors (
    scope BIGINT NOT NULL,
    item BIGINT NOT NULL,
    embedder BIGINT NOT NULL,
    at BIGINT NOT NULL,  -- the item's, so that the newest can go first
    PRIMARY KEY (scope, item, embedder),
    FOREIGN KEY (scope, item) REFERENCES items ON DELETE CASCADE
);
CREATE INDEX owed_vectors_by_time ON owed_vectors (scope, embedder, at, item);

-- Format 1 indexed an entry of a daily file without its heading.
INSERT INTO owed_vectors
SELECT items.scope, id, embedder, at FROM items
JOIN passages ON passages.scope = items.scope AND item = id AND position = 0
WHERE kind = 'log' AND source = 'markdown' AND metadata IS NOT NULL;
