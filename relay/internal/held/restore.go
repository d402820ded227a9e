package held

import (
	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
)

// Rewind readies a database that has come from a backup, before it is opened.
// What waited then may have run or been cancelled since, so it becomes unknown.
func Rewind(db *sqlite.DB) (unknown int, err error) {
	if err := db.Migrate("held", migrations); err != nil {
		return 0, err
	}
	if unknown, _, err = sqlite.One(db, sqlite.SQL(`SELECT count(*) FROM held WHERE `+waiting), sqlite.Column[int]); err != nil {
		return 0, err
	}
	return unknown, db.Write(sqlite.SQL(`UPDATE held SET state = ?, detail = ? WHERE `+waiting,
		api.StateUnknown, "The relay was restored from a backup in which this still waited. It may have run since, and is not repeated."))
}
