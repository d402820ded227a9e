-- What works behind a session: agent, terminal or desk.
ALTER TABLE sessions ADD COLUMN kind TEXT NOT NULL DEFAULT 'agent';
