CREATE TABLE threads (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    id BIGINT NOT NULL,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    ttl BIGINT,
    archived SMALLINT NOT NULL DEFAULT 0,
    summary TEXT,
    summarised_to BIGINT NOT NULL DEFAULT 0,  -- the summary covers the messages up to this id
    promoted_to BIGINT NOT NULL DEFAULT 0,  -- promotion has read the messages up to this id
    revision BIGINT NOT NULL DEFAULT 0,  -- goes up when a message is removed or rewritten
    layout TEXT,  -- JSON: how the last window was cut. It holds no text, and NULL is always safe
    PRIMARY KEY (scope, id),
    UNIQUE (scope, name)
);
CREATE INDEX threads_by_time ON threads (scope, updated_at, id);
CREATE INDEX threads_with_ttl ON threads (scope, ttl) WHERE ttl IS NOT NULL;

-- Ids alone, so that a copy which was on its way into a thread during `forget` is turned away.
CREATE TABLE forgotten (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    id BIGINT NOT NULL,
    PRIMARY KEY (scope, id)
);
