-- Hashes of the phrases, long words and ids in each item, by which erasure finds what to read.
CREATE TABLE mentions (
    scope BIGINT NOT NULL,
    item BIGINT NOT NULL,
    hash INTEGER NOT NULL,
    PRIMARY KEY (scope, item, hash),
    FOREIGN KEY (scope, item) REFERENCES items ON DELETE CASCADE
);
CREATE INDEX mentions_by_hash ON mentions (scope, hash, item);
