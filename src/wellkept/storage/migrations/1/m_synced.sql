-- Markdown folders that are kept in step with a scope. None of these tables holds an item's text.
CREATE TABLE synced_folders (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    id BIGINT NOT NULL,
    path TEXT NOT NULL,
    erasing SMALLINT NOT NULL DEFAULT 0,  -- its files are cleaned, and the scope is about to go
    PRIMARY KEY (scope, id),
    UNIQUE (scope, path)
);

-- Each line and its item as the last sync left them, as digests. `item` has no foreign key, here
-- or below: ids are never reused, so the commit that deletes an item is also the record that its
-- lines must go.
CREATE TABLE synced_lines (
    scope BIGINT NOT NULL,
    folder BIGINT NOT NULL,
    file TEXT NOT NULL,
    position INTEGER NOT NULL,
    item BIGINT NOT NULL,
    line_words BIGINT NOT NULL,
    line_section BIGINT NOT NULL,
    item_words BIGINT NOT NULL,
    item_section BIGINT NOT NULL,
    PRIMARY KEY (scope, folder, file, position),
    FOREIGN KEY (scope, folder) REFERENCES synced_folders ON DELETE CASCADE
);

-- Every wording that an item has had in a folder, so that none comes back once it is forgotten.
CREATE TABLE synced_wordings (
    scope BIGINT NOT NULL REFERENCES scopes ON DELETE CASCADE,
    folder BIGINT NOT NULL,  -- 0 for a wording that was not seen in one
    item BIGINT NOT NULL,
    words BIGINT NOT NULL,
    PRIMARY KEY (scope, folder, item, words)
);
