-- A key belongs to the store and to no scope: it still works after its user has been erased.
CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    name TEXT,
    project TEXT NOT NULL,
    environment TEXT NOT NULL,
    user_id TEXT,
    read_only SMALLINT NOT NULL,
    created_at BIGINT NOT NULL
);
