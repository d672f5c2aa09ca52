-- Lists facts in order of id without passing over the messages between them.
CREATE INDEX facts_by_id ON items (scope, id) WHERE kind = 'fact';
