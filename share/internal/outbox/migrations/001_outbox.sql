-- The newest messages for the relay's inbox. The relay says which it has.
CREATE TABLE outbox (
  n          INTEGER PRIMARY KEY, -- rises, also across a restore from backup: see nextNumber
  id         TEXT NOT NULL UNIQUE,
  relay      TEXT NOT NULL,       -- the membership that it was raised under; no other relay gets it
  source     TEXT NOT NULL,
  session_id TEXT NOT NULL,
  message    TEXT NOT NULL        -- JSON, api.Message
) STRICT;

CREATE INDEX outbox_by_source ON outbox (source);
