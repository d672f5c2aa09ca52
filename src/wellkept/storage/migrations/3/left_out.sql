-- The topics, with spaces between, that promotion was ever told to leave out of this thread.
ALTER TABLE threads ADD COLUMN left_out TEXT;
