-- The searchable pieces of an item. During a reindex an item has them from two embedders.
CREATE TABLE passages (
    scope BIGINT NOT NULL,
    item BIGINT NOT NULL,
    embedder BIGINT NOT NULL,
    position INTEGER NOT NULL,
    vector {blob} NOT NULL,
    terms {blob} NOT NULL,
    PRIMARY KEY (scope, item, embedder, position),
    FOREIGN KEY (scope, item) REFERENCES items ON DELETE CASCADE
);
