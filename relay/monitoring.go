package relay

import (
	"net/http"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/httpx"
)

func (r *Relay) monitoringRoutes() []httpx.Route {
	return []httpx.Route{
		{Pattern: "GET " + api.MetricsPath, Allow: api.Holding(api.Metrics), Handle: serveIfSet(r.cfg.Metrics)},
		{Pattern: "GET " + api.ProfilesPath + "{profile...}", Allow: api.Holding(api.Debug), Handle: serveIfSet(r.cfg.Profiles)},
	}
}

func serveIfSet(handler http.Handler) func(http.ResponseWriter, *http.Request, api.Caller) error {
	return func(w http.ResponseWriter, req *http.Request, _ api.Caller) error {
		if handler == nil {
			return api.NotFound.Errorf("This relay does not offer that.")
		}
		handler.ServeHTTP(w, req)
		return nil
	}
}

// Desktops counts the desktops that the relay knows.
func (r *Relay) Desktops() (connected, offline int) {
	connected = len(r.desktops.all())
	return connected, max(r.directory.Hosts()-connected, 0)
}
