ALTER TABLE held ADD COLUMN app TEXT NOT NULL DEFAULT ''; -- '' for a prompt
