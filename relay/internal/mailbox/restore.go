package mailbox

import (
	"cmp"
	"slices"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
)

// Rewind readies a database that has come from a backup, before it is opened.
// Queued envelopes may have been fetched since, and the protocol has no way to say so: they go.
func Rewind(db *sqlite.DB) (dropped int, err error) {
	if err := db.Migrate("mailbox", migrations); err != nil {
		return 0, err
	}
	if dropped, _, err = sqlite.One(db, sqlite.SQL(`SELECT count(*) FROM mailbox_queue`), sqlite.Column[int]); err != nil {
		return 0, err
	}
	return dropped, db.Write(sqlite.SQL(`DELETE FROM mailbox_queue`))
}

// Credentials returns the hosts, oldest first.
func (g *Gateway) Credentials() (hosts []api.Credential) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, h := range g.hosts {
		hosts = append(hosts, api.Credential{ID: h.id, Kind: api.HandlerHostKind, Name: h.name, Issuer: h.issuer, CreatedAt: h.createdAt})
	}
	slices.SortFunc(hosts, func(a, b api.Credential) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	return hosts
}
