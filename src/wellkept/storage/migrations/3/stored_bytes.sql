-- The size of a scope's items, as `sizes.py` counts it, so that a limit need not add them up.
ALTER TABLE scopes ADD COLUMN bytes BIGINT NOT NULL DEFAULT 0;
UPDATE scopes SET bytes = (
    SELECT coalesce(sum(
        200 + octet_length(text)
        + coalesce(octet_length(content), 0) + coalesce(octet_length(envelope), 0)
        + coalesce(octet_length(metadata), 0) + coalesce(octet_length(tags), 0)
    ), 0) FROM items WHERE scope = scopes.id
);
