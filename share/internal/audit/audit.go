// Package audit keeps what a desktop has to tell its relay's audit log, so
// that what happens while the relay is away is still reported, once.
package audit

import (
	"embed"
	"log/slog"
	"sync"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
	"github.com/tailgate-dev/tailgate/internal/watch"
)

//go:embed migrations
var migrations embed.FS

// refusalMemory is how long the same refusal of the same caller goes
// unrepeated, so that a guest cannot push approvals out of the log.
const refusalMemory = time.Hour

// Log is safe for concurrent use.
type Log struct {
	db    *sqlite.DB
	log   *slog.Logger
	added watch.Keys[struct{}]

	mu      sync.Mutex
	refused map[[2]string]bool
	since   time.Time
}

// Open prepares the log in db.
func Open(db *sqlite.DB, log *slog.Logger) (*Log, error) {
	return &Log{db: db, log: log}, db.Migrate("audit", migrations)
}

// Statements returns what adds an entry, for the transaction that does the
// deed. Call Added once that is committed.
func Statements(entry api.AuditEntry) []sqlite.Statement {
	return []sqlite.Statement{
		sqlite.SQL(`INSERT INTO audit (entry) VALUES (?)`, sqlite.JSON(&entry)),
		sqlite.SQL(`DELETE FROM audit WHERE n <= last_insert_rowid() - ?`, api.MaxHostAudit),
	}
}

// Added wakes the watchers.
func (l *Log) Added() { l.added.Mark(struct{}{}) }

// Watch starts watching for new entries.
func (l *Log) Watch() *watch.Watcher[struct{}] { return l.added.Watch() }

// Refused records that a caller lacked the right to a method.
func (l *Log) Refused(caller api.Caller, method string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.since) > refusalMemory {
		l.refused, l.since = map[[2]string]bool{}, time.Now()
	}
	key := [2]string{caller.ID, method}
	if l.refused[key] {
		return
	}
	l.refused[key] = true
	if err := l.db.Append(Statements(caller.Did(api.ActionRefused, "", "permission_denied "+method))...); err != nil {
		l.log.Error("could not write the audit log", "err", err)
	}
	l.Added()
}

// After returns the entries that follow number n.
func (l *Log) After(n int64) ([]api.NumberedEntry, error) {
	return sqlite.All(l.db, sqlite.SQL(`SELECT n, entry FROM audit WHERE n > ? ORDER BY n`, n),
		func(e *api.NumberedEntry) []any { return []any{&e.N, sqlite.JSON(&e.AuditEntry)} })
}
