-- A random number for each write. It tells a restored store from the one that a cache was made of.
ALTER TABLE changes ADD COLUMN stamp BIGINT NOT NULL DEFAULT 0;
