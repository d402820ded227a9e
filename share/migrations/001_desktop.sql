-- One row. The desktop's id is derived from this secret, so that it is the
-- same on every relay and no other desktop can claim it.
CREATE TABLE identity (
  secret TEXT NOT NULL
) STRICT;
