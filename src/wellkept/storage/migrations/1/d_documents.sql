-- Lists documents by key without reading their values.
CREATE INDEX documents_by_key ON items (scope, kind, key, until, id) WHERE kind = 'document';
