-- The account that it runs under, by name. '' is the agent's own login.
ALTER TABLE sessions ADD COLUMN account TEXT NOT NULL DEFAULT '';
-- The admission that failed for want of a login, while the queue is paused for that.
ALTER TABLE sessions ADD COLUMN sign_in_for TEXT NOT NULL DEFAULT '';
