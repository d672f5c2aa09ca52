-- Promotion with no model has read the messages up to this id. A model reads from promoted_to.
ALTER TABLE threads ADD COLUMN scanned_to BIGINT NOT NULL DEFAULT 0;
