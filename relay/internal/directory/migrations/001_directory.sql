-- What each desktop last published, to list while it is offline.
CREATE TABLE hosts (
  id        TEXT PRIMARY KEY,
  name      TEXT NOT NULL,
  last_seen INTEGER,      -- Unix milliseconds
  catalog   TEXT NOT NULL -- JSON, api.Catalog
) STRICT;

CREATE TABLE session_cards (
  id   TEXT PRIMARY KEY,
  card TEXT NOT NULL -- JSON, api.Session
) STRICT;
