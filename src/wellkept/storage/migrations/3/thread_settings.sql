-- What a thread that does not exist, yet or any more, will start with. `name` is a digest.
CREATE TABLE thread_settings (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    name BIGINT NOT NULL,
    ttl BIGINT,
    private SMALLINT NOT NULL,
    PRIMARY KEY (scope, name)
);
