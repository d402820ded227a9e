package relay

import (
	"net/http"
	"net/url"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/httpx"
)

// forwardSocket carries a WebSocket between a caller and the desktop that owns
// the route's id, which decides what the caller may do on it.
func (r *Relay) forwardSocket(desktopPath, noun string) func(http.ResponseWriter, *http.Request, api.Caller) error {
	missing := func() error {
		return api.NotFound.Errorf("No %s of yours has that id. The directory lists those that you may reach.", noun)
	}
	return func(w http.ResponseWriter, req *http.Request, caller api.Caller) error {
		id := req.PathValue("id")
		if !caller.ReachesSession(id) {
			return missing()
		}
		d, err := r.connectedDesktop(caller, api.HostOf(id))
		if err != nil {
			return err
		}
		if !httpx.IsWebSocket(req) {
			return api.InvalidRequest.Errorf("Open this route as a WebSocket.")
		}
		to := url.URL{Path: desktopPath + id, RawPath: desktopPath + url.PathEscape(id), RawQuery: req.URL.RawQuery}
		return r.forward(w, req, caller, d, to, func(resp *http.Response) error {
			if resp.StatusCode == http.StatusNotFound {
				return missing()
			}
			return vetRPCResponse(resp)
		})
	}
}
