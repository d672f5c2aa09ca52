-- Finds a scope's messages that were said off the record without passing over its other links.
CREATE INDEX off_record_links ON links (scope, origin, item) WHERE relation = 'off record';
