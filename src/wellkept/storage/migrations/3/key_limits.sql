-- When a key stops working, and whether it opens /metrics and nothing else.
ALTER TABLE api_keys ADD COLUMN expires_at BIGINT;
ALTER TABLE api_keys ADD COLUMN metrics_only SMALLINT NOT NULL DEFAULT 0;
