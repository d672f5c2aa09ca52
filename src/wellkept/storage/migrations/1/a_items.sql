CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Every other table has a `scope` column that refers to this one and cascades, so that deleting
-- a row here erases a user.
CREATE TABLE scopes (
    id {serial},
    user_id TEXT NOT NULL,
    project TEXT NOT NULL,
    environment TEXT NOT NULL,
    revision BIGINT NOT NULL DEFAULT 0,
    UNIQUE (user_id, project, environment)
);

CREATE TABLE items (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    at BIGINT NOT NULL,
    until BIGINT,  -- when a fact stopped being true, or when a document expires
    created_at BIGINT NOT NULL,
    tags TEXT,  -- JSON, like metadata, content and envelope
    metadata TEXT,
    source TEXT,
    digest BIGINT,  -- of the text, to find the same text again
    key TEXT,
    -- Facts
    section TEXT,
    importance DOUBLE PRECISION NOT NULL DEFAULT 0.5,
    pinned SMALLINT NOT NULL DEFAULT 0,
    lineage BIGINT,  -- shared by all versions of one fact
    referenced_at BIGINT,
    -- Messages
    thread BIGINT,
    role TEXT,
    speaker TEXT,
    content TEXT,  -- NULL where it is just the text
    envelope TEXT,  -- what a provider wants beside the content, such as tool calls
    PRIMARY KEY (scope, id)
);
CREATE INDEX items_by_time ON items (scope, kind, at, id);
CREATE INDEX items_by_digest ON items (scope, digest) WHERE digest IS NOT NULL;
CREATE INDEX items_by_key ON items (scope, key, id) WHERE key IS NOT NULL;
CREATE INDEX items_by_lineage ON items (scope, lineage) WHERE lineage IS NOT NULL;
CREATE INDEX items_by_thread ON items (scope, thread, id) WHERE thread IS NOT NULL;
CREATE INDEX current_facts ON items (scope, pinned, importance, at)
    WHERE kind = 'fact' AND until IS NULL;

-- `item` was made from `origin`, or holds a copy of it. Erasure follows these.
CREATE TABLE links (
    scope BIGINT NOT NULL,
    item BIGINT NOT NULL,
    origin BIGINT NOT NULL,
    relation TEXT NOT NULL,
    PRIMARY KEY (scope, item, origin, relation),
    FOREIGN KEY (scope, item) REFERENCES items ON DELETE CASCADE,
    FOREIGN KEY (scope, origin) REFERENCES items ON DELETE CASCADE
);
CREATE INDEX links_by_origin ON links (scope, origin, item, relation);

-- Which item changed at each recent revision, so that a cache in any process can catch up.
CREATE TABLE changes (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    revision BIGINT NOT NULL,
    item BIGINT NOT NULL,
    PRIMARY KEY (scope, revision)
);
