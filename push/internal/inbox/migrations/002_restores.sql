-- When this database was restored from a backup, in Unix milliseconds.
CREATE TABLE restores (at INTEGER NOT NULL) STRICT;
