CREATE EXTENSION IF NOT EXISTS vector;

-- The passages again, in the forms that the database itself can search.
CREATE TABLE shortlist (
    scope BIGINT NOT NULL,
    item BIGINT NOT NULL,
    embedder BIGINT NOT NULL,
    position INTEGER NOT NULL,
    vector HALFVEC NOT NULL,
    terms BIGINT[] NOT NULL,  -- each with the scope in its high half, so the index starts with it
    PRIMARY KEY (scope, item, embedder, position),
    FOREIGN KEY (scope, item, embedder, position) REFERENCES passages ON DELETE CASCADE
);
CREATE INDEX shortlist_by_term ON shortlist USING gin (terms);
