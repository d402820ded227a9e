package sqlite

import (
	"context"
	"errors"
)

// Scrub rewrites the database, so that its files keep nothing of deleted rows.
// Writes wait meanwhile, for a time that grows with the database.
func (db *DB) Scrub() error {
	if err := db.Write(SQL(`VACUUM`)); err != nil {
		return err
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	// A checkpoint that a reader holds up says so in its row, and does not fail.
	var blocked, pages, moved int
	err := db.writer.QueryRowContext(context.Background(), `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&blocked, &pages, &moved)
	if err == nil && blocked != 0 {
		return errors.New("a reader, such as a backup, keeps deleted rows in the database's files; try again when it has finished")
	}
	return err
}
