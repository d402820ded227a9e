CREATE TABLE apps (
  name     TEXT PRIMARY KEY,
  kind     TEXT NOT NULL,
  serial   INTEGER NOT NULL,
  dir      TEXT NOT NULL, -- of a folder
  backends TEXT NOT NULL, -- JSON, as in api.AppCard
  persons  TEXT NOT NULL  -- JSON list, without the owner
) STRICT;
