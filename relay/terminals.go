package relay

import (
	"net/http"
	"net/url"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/httpx"
)

// forwardTerminal carries a terminal's WebSocket between a caller and a desktop, which decides who may type.
func (r *Relay) forwardTerminal(w http.ResponseWriter, req *http.Request, caller api.Caller) error {
	id := req.PathValue("id")
	if !caller.ReachesSession(id) {
		return errNoSuchTerminal()
	}
	d, err := r.connectedDesktop(caller, api.HostOf(id))
	if err != nil {
		return err
	}
	if !httpx.IsWebSocket(req) {
		return api.InvalidRequest.Errorf("Open this route as a WebSocket.")
	}
	to := url.URL{Path: api.TerminalsPath + "/" + id, RawPath: api.TerminalsPath + "/" + url.PathEscape(id), RawQuery: req.URL.RawQuery}
	return r.forward(w, req, caller, d, to, func(resp *http.Response) error {
		if resp.StatusCode == http.StatusNotFound {
			return errNoSuchTerminal()
		}
		return vetRPCResponse(resp)
	})
}

func errNoSuchTerminal() error {
	return api.NotFound.Errorf("No shared terminal of yours has that id. See `tailgate session list`.")
}
