-- One row: the key that signs this relay's JWTs.
CREATE TABLE signing_key (
  seed BLOB NOT NULL -- Ed25519
) STRICT;

-- Times are Unix milliseconds.
CREATE TABLE credentials (
  id          TEXT PRIMARY KEY,
  kind        TEXT NOT NULL,
  name        TEXT NOT NULL,
  person      TEXT NOT NULL,
  scopes      TEXT NOT NULL, -- JSON list; for a code, those of the device that it pairs
  issuer      TEXT NOT NULL, -- the id of another credential, or 'desk'
  node_id     TEXT NOT NULL, -- the tailnet node that it is pinned to; '' is "off the tailnet"
  node_name   TEXT NOT NULL,
  subject     TEXT NOT NULL, -- the id of a host's desktop, or of a link's session
  admin       INTEGER NOT NULL, -- for a host or an invite
  reach       TEXT NOT NULL, -- for a link, the widest that it may ever be
  unshares    INTEGER NOT NULL, -- for a link, how often its session had been unshared when it was made
  password    TEXT NOT NULL, -- for a link, the hash of its secret and its password, or ''
  secret_hash TEXT NOT NULL, -- hex SHA-256; '' for a token, which is a JWT
  redeemed_as TEXT NOT NULL, -- for a used code or invite, the id of what it bought
  attempt     TEXT NOT NULL, -- and the hash of what lets its sender ask again
  created_at  INTEGER NOT NULL,
  expires_at  INTEGER,       -- NULL is never
  last_used_at INTEGER,
  revoked_at  INTEGER
) STRICT;
