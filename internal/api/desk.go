package api

// The routes of a desktop that only its own socket has.
const (
	// DeskSessionsPath lists every DeskSession.
	DeskSessionsPath = "/desk/sessions"
	// DeskProbePath starts each agent, and lists a Probe of it.
	DeskProbePath = "/desk/probe"
)

// DeskSession is a session as its own desk lists it.
type DeskSession struct {
	Session
	Shared bool `json:"shared"`
}

// Probe says whether an agent starts.
type Probe struct {
	Agent   string `json:"agent"`
	Problem string `json:"problem,omitempty"`
}
