package daemon

import (
	"log/slog"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/home"
	"github.com/tailgate-dev/tailgate/relay"
)

// Dependants returns what depends on the relay of a home, and whether it has
// ever had one. The caller holds the home's lock.
func Dependants(dir home.Dir) (dependants []api.Credential, wasRelay bool, err error) {
	if !dir.Has(home.RelayDB) {
		return nil, false, nil
	}
	r, err := relay.Open(relay.Config{Dir: string(dir), Addresses: func() api.Addresses { return api.Addresses{} }, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, true, err
	}
	return r.Dependants(), true, r.Close()
}
