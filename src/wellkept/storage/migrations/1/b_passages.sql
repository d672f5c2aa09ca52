-- The searchable pieces of an item. During a reindex an item has them from two embedders.
CREATE TABLE passages (
    scope BIGINT NOT NULL,
    item BIGINT NOT NULL,
    embedder BIGINT NOT NULL,
    position INTEGER NOT NULL,
    length INTEGER NOT NULL,
    traits INTEGER NOT NULL,
    subject BIGINT NOT NULL,
    vector {blob} NOT NULL,
    terms {blob} NOT NULL,
    PRIMARY KEY (scope, item, embedder, position),
    FOREIGN KEY (scope, item) REFERENCES items ON DELETE CASCADE
);

-- Apart from the passages, because a search reads these for its finalists only.
CREATE TABLE word_signs (
    scope BIGINT NOT NULL,
    item BIGINT NOT NULL,
    embedder BIGINT NOT NULL,
    position INTEGER NOT NULL,
    signs {blob} NOT NULL,
    PRIMARY KEY (scope, item, embedder, position),
    FOREIGN KEY (scope, item, embedder, position) REFERENCES passages ON DELETE CASCADE
);
