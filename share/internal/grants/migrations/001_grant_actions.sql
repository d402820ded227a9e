-- What the holder of each grant did.
CREATE TABLE grant_actions (
  grant_id TEXT NOT NULL,
  n        INTEGER NOT NULL, -- counts up within the grant
  at       INTEGER NOT NULL, -- Unix milliseconds
  action   TEXT NOT NULL,
  detail   TEXT NOT NULL,
  outcome  TEXT NOT NULL,
  PRIMARY KEY (grant_id, n)
) STRICT, WITHOUT ROWID;
