package push

import (
	"embed"
	"io/fs"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
	"github.com/tailgate-dev/tailgate/push/internal/inbox"
	"github.com/tailgate-dev/tailgate/push/internal/queue"
)

//go:embed internal/*/migrations
var schema embed.FS

// Schema returns the migrations of the package's tables.
func Schema() fs.FS { return schema }

// Rewind readies a database that has come from a backup, before it is opened.
// Nothing that was raised until now is pushed, since it may have been.
func Rewind(db *sqlite.DB) error {
	if _, err := inbox.Open(db); err != nil {
		return err
	}
	if _, err := queue.Prepare(db); err != nil {
		return err
	}
	return db.Write(queue.DropAll(), inbox.MarkRestored())
}

// predatesRestore reports whether a desktop is sending again what the relay may
// have had before it went back in time. A clock that has been set back silences nothing.
func (b *Inbox) predatesRestore(m api.Message) bool {
	return m.At.Before(b.restoredAt) && b.restoredAt.Before(time.Now())
}
