-- Writes that must not be done twice. A receipt holds hashes and ids, and never any text.
CREATE TABLE receipts (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    token TEXT NOT NULL,
    request TEXT NOT NULL,
    ids TEXT NOT NULL,  -- JSON, and no foreign key: a late retry must not undo a forget
    until BIGINT NOT NULL,
    PRIMARY KEY (scope, token)
);
CREATE INDEX receipts_by_expiry ON receipts (scope, until);
