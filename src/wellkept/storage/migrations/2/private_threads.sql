-- A private thread is neither recalled in another nor promoted.
ALTER TABLE threads ADD COLUMN private SMALLINT NOT NULL DEFAULT 0;
CREATE INDEX private_threads ON threads (scope, id) WHERE private = 1;
