-- A new fact finds the versions that it touches without reading the rest of a long history.
DROP INDEX items_by_lineage;
CREATE INDEX items_by_lineage ON items (scope, lineage, (coalesce(until, 9223372036854775807)))
    WHERE lineage IS NOT NULL;
DROP INDEX items_by_digest;
CREATE INDEX items_by_digest ON items (scope, digest, key, (coalesce(until, 9223372036854775807)))
    WHERE digest IS NOT NULL;
CREATE INDEX keyed_facts_by_end ON items (scope, key, (coalesce(until, 9223372036854775807)))
    WHERE kind = 'fact' AND key IS NOT NULL;
CREATE INDEX keyed_facts_by_start ON items (scope, key, at, id)
    WHERE kind = 'fact' AND key IS NOT NULL;
CREATE INDEX periods ON items (scope, lineage, at, id)
    WHERE lineage IS NOT NULL AND (until IS NULL OR until > at);
