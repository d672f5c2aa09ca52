ALTER TABLE items ADD COLUMN reason TEXT;  -- why a fact ended
-- The end date that a fact was given. `until` is that, or the start of the next version if sooner.
ALTER TABLE items ADD COLUMN expires BIGINT;
-- Whether `until` lay ahead when it was set. Any other end holds whatever the reader's clock says.
ALTER TABLE items ADD COLUMN scheduled SMALLINT NOT NULL DEFAULT 0;

-- In format 1, a version dated in the future ended the one before it at once.
UPDATE items SET scheduled = 1 WHERE kind = 'fact' AND until > at AND EXISTS (
    SELECT 1 FROM items later WHERE later.scope = items.scope AND later.lineage = items.lineage
    AND later.at = items.until AND later.at > later.created_at
);

DROP INDEX current_facts;
CREATE INDEX current_facts ON items (scope, pinned, importance, at)
    WHERE kind = 'fact' AND (until IS NULL OR scheduled = 1);
CREATE INDEX ending_facts ON items (scope, until, scheduled) WHERE kind = 'fact' AND until IS NOT NULL;
CREATE INDEX explained_facts ON items (scope, id) WHERE reason IS NOT NULL;
