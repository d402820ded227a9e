-- A grant has an app's id and serial, as a link to it does. Until it is pinned, its node_name is the one asked for.
ALTER TABLE credentials ADD COLUMN terms TEXT NOT NULL DEFAULT 'null'; -- for a grant, api.GrantTerms as JSON
