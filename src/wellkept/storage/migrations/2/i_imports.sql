-- Each message or section that an import or a merge has taken, as digests. `item` has no foreign
-- key: a row outlives its item, which is how what was deleted is kept from coming in again.
CREATE TABLE taken (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    digest BIGINT NOT NULL,  -- of what identifies it in its source
    source BIGINT NOT NULL,  -- a digest of its thread's name, or of its file's path
    words BIGINT NOT NULL,
    at BIGINT NOT NULL,
    item BIGINT NOT NULL,  -- 0 if it was left out
    by_user SMALLINT NOT NULL,
    provisional SMALLINT NOT NULL,  -- it came with no id, and a copy with one may follow
    PRIMARY KEY (scope, digest)
);
CREATE INDEX taken_by_source ON taken (scope, source, at, item);
CREATE INDEX taken_by_words ON taken (scope, words) WHERE provisional = 1;

-- Digests of forgotten texts, and when they were forgotten.
CREATE TABLE tombstones (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    digest BIGINT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (scope, digest)
);

-- A cache: how a scope stood after an import, and its report, so that a repeat need not parse.
CREATE TABLE finished_imports (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    digest TEXT NOT NULL,  -- of the files and the options
    state TEXT NOT NULL,
    place INTEGER NOT NULL,  -- among the import's scopes. The first has the report.
    report TEXT,
    PRIMARY KEY (scope, digest)
);
CREATE INDEX finished_imports_by_digest ON finished_imports (digest);

-- A cache: what the last sync that had nothing to do saw and reported, as JSON.
ALTER TABLE synced_folders ADD COLUMN at_rest TEXT;
