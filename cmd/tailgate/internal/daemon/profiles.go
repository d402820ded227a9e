package daemon

import (
	"net/http"
	"net/http/pprof"
	"strconv"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/httpx"
)

// maxProfileSeconds bounds a profile or a trace, of which only one can run at a time.
const maxProfileSeconds = 120

// serveProfile serves what net/http/pprof has under api.ProfilesPath.
func serveProfile(w http.ResponseWriter, r *http.Request) {
	if typed := r.FormValue("seconds"); typed != "" {
		if seconds, err := strconv.Atoi(typed); err != nil || seconds < 1 || seconds > maxProfileSeconds {
			httpx.WriteProblem(w, api.InvalidRequest.Errorf("seconds must be a whole number from 1 to %d.", maxProfileSeconds))
			return
		}
	}
	switch r.URL.Path {
	case api.ProfilesPath + "profile":
		pprof.Profile(w, r)
	case api.ProfilesPath + "trace":
		pprof.Trace(w, r)
	case api.ProfilesPath + "cmdline":
		pprof.Cmdline(w, r)
	default:
		pprof.Index(w, r)
	}
}
