-- A link to an app has the app's id as its subject, and its serial as unshares.
ALTER TABLE credentials ADD COLUMN port INTEGER NOT NULL DEFAULT 0; -- the one of Funnel that is lent to its app, or 0
