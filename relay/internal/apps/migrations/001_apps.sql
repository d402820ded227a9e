-- A row is never deleted, so that no origin is given to a second app.
CREATE TABLE apps (
  name     TEXT PRIMARY KEY,
  host_id  TEXT NOT NULL,
  port     INTEGER NOT NULL UNIQUE,
  card     TEXT NOT NULL, -- JSON, api.AppCard; null while the app is removed
  ui       TEXT NOT NULL, -- the digest of the copy of its UI, or ''
  ui_bytes INTEGER NOT NULL
) STRICT;
