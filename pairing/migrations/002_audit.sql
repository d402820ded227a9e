-- Each book keeps its newest entries, so a flood in one pushes out nothing of another.
CREATE TABLE audit (
  book  TEXT NOT NULL,    -- 'changes', 'arrivals', 'refusals', or the id of a desktop
  n     INTEGER NOT NULL, -- counts up within the book
  at    INTEGER NOT NULL, -- Unix milliseconds
  entry TEXT NOT NULL,    -- JSON, api.AuditEntry
  PRIMARY KEY (book, n)
) STRICT;
CREATE INDEX audit_by_time ON audit (at);
