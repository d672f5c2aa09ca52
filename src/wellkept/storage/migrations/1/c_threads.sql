CREATE TABLE threads (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    id BIGINT NOT NULL,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    ttl BIGINT,
    PRIMARY KEY (scope, id),
    UNIQUE (scope, name)
);
CREATE INDEX threads_with_ttl ON threads (scope, ttl) WHERE ttl IS NOT NULL;
