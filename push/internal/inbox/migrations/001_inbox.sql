-- A message for several persons has a row for each, with one id.
CREATE TABLE messages (
  n          INTEGER PRIMARY KEY, -- the order of arrival
  id         TEXT NOT NULL,
  person     TEXT NOT NULL,
  host_id    TEXT NOT NULL,       -- empty unless a desktop sent it
  session_id TEXT NOT NULL,       -- empty unless a session raised it
  arrived_at INTEGER NOT NULL,
  read       INTEGER NOT NULL,
  waiting    INTEGER NOT NULL,    -- an approval or a question that is still open
  message    TEXT NOT NULL,       -- JSON, api.Message, whose "read" is not kept up
  UNIQUE (id, person)
) STRICT;

-- A page and its counts each read one of these from an end, whatever the inbox's size.
CREATE INDEX messages_all ON messages (person);
CREATE INDEX messages_news ON messages (person) WHERE session_id = '';
CREATE INDEX messages_unread ON messages (person, session_id) WHERE NOT read;
CREATE INDEX messages_waiting ON messages (person) WHERE waiting;
CREATE INDEX messages_of_session ON messages (session_id) WHERE session_id != '';

-- How far each desktop's outbox has been taken in.
CREATE TABLE inbox_cursors (
  host_id TEXT PRIMARY KEY,
  n       INTEGER NOT NULL
) STRICT;
