-- One row. Browsers bind their subscriptions to this key, so it never changes.
CREATE TABLE vapid (private_key BLOB NOT NULL) STRICT;

CREATE TABLE subscriptions (
  device_id TEXT PRIMARY KEY,
  caller    TEXT NOT NULL,    -- JSON, api.Caller; a credential's person and scopes never change
  endpoint  TEXT NOT NULL,    -- empty once the push service has ended it; the choices stay for the repair
  keys      TEXT NOT NULL,    -- JSON, api.PushKeys
  kinds     TEXT NOT NULL,    -- JSON, the kinds of message that are pushed
  show_text INTEGER NOT NULL,
  last      TEXT NOT NULL,    -- JSON, api.PushAnswer
  retry_at  INTEGER           -- the push service is left alone until then
) STRICT;

-- The messages that a device is still to be told of.
CREATE TABLE deliveries (
  device_id  TEXT NOT NULL,
  message_id TEXT NOT NULL,
  queued_at  INTEGER NOT NULL,
  PRIMARY KEY (device_id, message_id)
) STRICT, WITHOUT ROWID;
