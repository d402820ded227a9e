CREATE TABLE held (
  n           INTEGER PRIMARY KEY, -- the order of delivery
  id          TEXT NOT NULL UNIQUE,
  host_id     TEXT NOT NULL,
  sender      TEXT NOT NULL, -- the id of a credential
  key         TEXT NOT NULL, -- its Idempotency-Key
  caller      TEXT NOT NULL, -- JSON, api.Caller as it was
  digest      TEXT NOT NULL, -- of the host's id and the request
  state       TEXT NOT NULL,
  lane        TEXT NOT NULL, -- '' until the desktop has said
  detail      TEXT NOT NULL,
  created_at  INTEGER NOT NULL, -- Unix milliseconds
  response    BLOB,
  UNIQUE (sender, key)
) STRICT;
CREATE INDEX held_by_host ON held (host_id, state);

-- Apart from held, so that a change of state does not rewrite it. It goes once delivered.
CREATE TABLE held_requests (
  id      TEXT PRIMARY KEY,
  request BLOB NOT NULL
) STRICT;
