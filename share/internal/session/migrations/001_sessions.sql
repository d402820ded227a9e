-- One row. The epoch counts the runs of this desktop.
CREATE TABLE authority (
  epoch INTEGER NOT NULL,
  relay TEXT NOT NULL -- names the relay that vouched for the queued prompts
) STRICT;
INSERT INTO authority VALUES (0, '');

-- Times are Unix milliseconds.
CREATE TABLE sessions (
  num            INTEGER PRIMARY KEY, -- what the other tables call it
  id             TEXT NOT NULL UNIQUE,
  request        TEXT NOT NULL,    -- hash of the params that created it
  agent          TEXT NOT NULL,
  project        TEXT NOT NULL,
  cwd            TEXT NOT NULL,
  source         TEXT NOT NULL,
  model          TEXT NOT NULL,    -- the one asked for; '' is the agent's default
  mode           TEXT NOT NULL,    -- the one that a person chose, or ''
  conversation   TEXT NOT NULL,    -- the agent's own id; '' before the first turn
  title          TEXT NOT NULL,
  named          INTEGER NOT NULL, -- 1 if a person chose the title
  unshared       INTEGER NOT NULL, -- 1 if only the desk may reach it
  unshares       INTEGER NOT NULL, -- how often it has been unshared
  last_line      TEXT NOT NULL,
  failed         INTEGER NOT NULL, -- 1 if the last turn did
  replay_epoch   TEXT NOT NULL,
  message_count  INTEGER NOT NULL,
  turn_seq       INTEGER NOT NULL, -- the event that began the running turn, or 0
  open_row       INTEGER NOT NULL, -- the row that deltas are extending, not yet in messages, or 0
  sequence       INTEGER NOT NULL,
  generation     INTEGER NOT NULL,
  revision       INTEGER NOT NULL,
  started_at     INTEGER NOT NULL,
  last_active_at INTEGER NOT NULL
) STRICT;

CREATE TABLE admissions (
  id            TEXT PRIMARY KEY,
  session       INTEGER NOT NULL,
  principal     TEXT NOT NULL,    -- the id of the credential that sent it
  sender        TEXT NOT NULL,    -- and its name
  submission_id TEXT NOT NULL,
  content       TEXT NOT NULL,    -- a hash of the text, the images and what it replaced
  attachments   TEXT NOT NULL,    -- JSON, wire.Attachment
  steering      INTEGER NOT NULL, -- 1 if it went into the turn of another
  preview       TEXT NOT NULL,
  size          INTEGER NOT NULL,
  sequence      INTEGER NOT NULL,
  status        TEXT NOT NULL,
  outcome       TEXT NOT NULL,    -- '' until terminal
  epoch         INTEGER NOT NULL,
  generation    INTEGER NOT NULL, -- 0 until started
  UNIQUE (session, principal, submission_id)
) STRICT;
CREATE INDEX pending_admissions ON admissions (session, sequence) WHERE status != 'terminal';

-- The prompts that are longer than their preview.
-- Apart from admissions, so that a change of status does not rewrite the text.
CREATE TABLE prompts (
  admission TEXT PRIMARY KEY,
  session   INTEGER NOT NULL,
  text      TEXT NOT NULL
) STRICT;
CREATE INDEX prompts_by_session ON prompts (session);

-- The event log. A row is the events of one commit, as JSON, one a line.
CREATE TABLE events (
  session  INTEGER NOT NULL,
  last_seq INTEGER NOT NULL,
  lines    BLOB NOT NULL,
  PRIMARY KEY (session, last_seq)
) STRICT, WITHOUT ROWID;

-- The transcript: what the events add up to, so that a snapshot needs no replay.
CREATE TABLE messages (
  session INTEGER NOT NULL,
  row_id  INTEGER NOT NULL, -- the seq of the event that began the row
  message BLOB NOT NULL,    -- JSON, wire.Message
  PRIMARY KEY (session, row_id)
) STRICT;

-- The whole of each part of a tool call that its row has cut short.
CREATE TABLE tool_parts (
  session INTEGER NOT NULL,
  row_id  INTEGER NOT NULL,
  part    TEXT NOT NULL, -- args, result_text or inline_diff
  content BLOB NOT NULL,
  PRIMARY KEY (session, row_id, part)
) STRICT;

-- The latest payload of each kind that a snapshot carries: offers, plan and usage.
CREATE TABLE latest (
  session INTEGER NOT NULL,
  type    TEXT NOT NULL, -- of the event
  payload BLOB NOT NULL,
  PRIMARY KEY (session, type)
) STRICT;

-- The payload of each admission's message.complete.
CREATE TABLE results (
  session   INTEGER NOT NULL,
  admission TEXT NOT NULL,
  payload   TEXT NOT NULL,
  PRIMARY KEY (session, admission)
) STRICT;

-- An image is the pieces that it was sent in.
CREATE TABLE images (
  session   INTEGER NOT NULL,
  path      TEXT NOT NULL,
  start     INTEGER NOT NULL, -- the offset of this piece
  principal TEXT NOT NULL,
  mime      TEXT NOT NULL,
  filename  TEXT NOT NULL,
  added_at  INTEGER NOT NULL,
  data      BLOB NOT NULL,
  PRIMARY KEY (session, path, start)
) STRICT;

-- These outlive their session, so that a late retry cannot bring a deleted one back.
CREATE TABLE mutations (
  session_id TEXT NOT NULL,
  principal  TEXT NOT NULL,
  request_id TEXT NOT NULL,
  request    TEXT NOT NULL, -- hash of the operation and its payload
  operation  TEXT NOT NULL,
  revision   INTEGER NOT NULL,
  PRIMARY KEY (session_id, principal, request_id)
) STRICT;
