-- Items of other scopes that imported messages have recalled, and that have not been imported yet.
-- Until they are, the recalled notes name them by `id`, which no item has.
CREATE TABLE awaited_origins (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    at BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    PRIMARY KEY (scope, id)
);
