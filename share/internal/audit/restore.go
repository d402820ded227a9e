package audit

import (
	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
)

// Rewind is for a Log that has come from a backup. The numbers that are next
// may have been used since, which Overtake mends.
func (l *Log) Rewind() error {
	mark := sqlite.SQL(`INSERT OR IGNORE INTO audit_restored (rowid, n) SELECT 1, ifnull(max(n), 0) FROM audit`)
	return l.db.Write(append([]sqlite.Statement{mark}, Statements(api.DeskCaller().Did(api.ActionRestored, "", "the desktop, from a backup"))...)...)
}

// Overtake renumbers the log after a Rewind, so that the entries made since
// follow the last that the relay has. Otherwise it does nothing.
func (l *Log) Overtake(reported int64) error {
	last, rewound, err := sqlite.One(l.db, sqlite.SQL(`SELECT n FROM audit_restored`), sqlite.Column[int64])
	if !rewound {
		return err
	}
	return l.db.Write(
		sqlite.SQL(`UPDATE audit SET n = -n`), // out of each other's way
		sqlite.SQL(`UPDATE audit SET n = ? - n`, max(0, reported-last)),
		sqlite.SQL(`DELETE FROM audit_restored`))
}
