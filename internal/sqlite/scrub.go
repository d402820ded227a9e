package sqlite

// Scrub rewrites the database, so that its files keep nothing of deleted rows.
// Writes wait meanwhile, for a time that grows with the database.
func (db *DB) Scrub() error {
	if err := db.Write(SQL(`VACUUM`)); err != nil {
		return err
	}
	return db.Write(SQL(`PRAGMA wal_checkpoint(TRUNCATE)`))
}
