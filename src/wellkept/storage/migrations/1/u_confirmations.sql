-- Someone said that a fact still holds. Facts confirmed in one call share a batch, and review does
-- not pair them again. `digest` is of the text that was confirmed, so a correction voids the row.
CREATE TABLE confirmations (
    scope BIGINT NOT NULL,
    item BIGINT NOT NULL,
    batch BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (scope, item, batch),
    FOREIGN KEY (scope, item) REFERENCES items ON DELETE CASCADE
);
