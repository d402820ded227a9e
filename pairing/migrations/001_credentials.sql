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
  secret_hash TEXT NOT NULL, -- hex SHA-256; '' for a token, which is a JWT
  redeemed_as TEXT NOT NULL, -- for a used code, the id of what it bought
  attempt     TEXT NOT NULL, -- for a used code, the hash of the request_id that may ask again
  created_at  INTEGER NOT NULL,
  expires_at  INTEGER,       -- NULL is never
  revoked_at  INTEGER
) STRICT;
