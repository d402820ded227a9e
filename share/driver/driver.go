// Package driver is the contract between a desktop and a tool with which a
// remote agent drives one app.
//
// Tailgate decides who may call: it has checked the token, the tailnet node,
// the path and the size of the body before a driver sees a request, and no
// driver ever sees a token. A driver decides only what a call may touch.
//
// A desktop makes one [Driver] for each grant, when the grant is first used.
// It calls Start, then Issue, then Forward for each request; and Revoke and
// Stop when the grant ends. After an exit it calls Stop, and begins again at Start.
//
// Package drivertest checks a driver against this contract.
package driver

import (
	"context"
	"fmt"
	"net/http"
)

// APIVersion is the version of this contract.
const APIVersion = 1

// Module describes one kind of driver.
type Module struct {
	// APIVersion is the version that the driver was written for.
	APIVersion int
	// ID is what `tailgate grant create --driver` takes: a lower-case letter, then
	// up to 62 lower-case letters, digits and hyphens. It is never "none".
	ID string
	// New returns a driver that has not started. It succeeds even if the driver's tool is missing.
	New func(Input) (Driver, error)
	// Check, if set, says why a grant to app would be of no use, so that none
	// is made. It starts nothing, and env is as in [Input].
	Check func(env []string, app App) error
	// Client, if set, says how an agent uses a grant. See [Bridge].
	Client Client
}

// Input is what a driver is made with.
type Input struct {
	// Env is the whole environment for the driver's processes, as NAME=value.
	// It holds none of the user's secrets, and marks those processes as the desktop's.
	Env []string
	// StateDir is a private folder, which is emptied after each Stop.
	StateDir string
	// ClaimDir is where processes are recorded, so that a later run can end those that a crash left.
	ClaimDir string
	// Record adds to the grant's action log. It is safe for concurrent use.
	Record func(Action)
}

// Driver is the desktop's side of one tool. Forward may be called at any time
// and from many goroutines; the other methods are called one at a time.
type Driver interface {
	// Name returns the ID of the module.
	Name() string
	// Start starts the tool, unless it runs. ctx bounds only the starting.
	// If the tool is missing, the error is an [*UnavailableError].
	Start(ctx context.Context) error
	// Stop returns once the tool and all that it started are gone. It succeeds if nothing runs.
	Stop(ctx context.Context) error
	// Issue confines the session of app to that app. It fails before Start, and
	// with an [*UnavailableError] if the driver cannot keep to what app asks.
	Issue(ctx context.Context, app App) error
	// Revoke forgets a session. It succeeds if there is none.
	Revoke(ctx context.Context, session string) error
	// Forward answers a request, whose path begins with [Route] of the session, and
	// gives up when the request's context ends. A session that was not issued gets an error status.
	Forward(session string, w http.ResponseWriter, r *http.Request)
	// OnExit sets the one function that is called, once a run, if the tool ends without Stop.
	OnExit(func())
}

// App is the one app that a session may drive.
type App struct {
	Name string
	// Session is the UUID in the grant's route.
	Session string
	// ReadOnly says that only GET and HEAD may reach the app.
	ReadOnly bool
	// Origin is that of the app's server, such as http://localhost:5173. It is
	// empty for a folder or a mini-app, which is on no network.
	Origin string
	// Transport is the only way to the app. It takes the path and the query from a
	// request's URL and ignores the rest, enforces ReadOnly, and tells the app who is
	// calling. In its answers, a Location within the app has no scheme or host.
	Transport http.RoundTripper
}

// Action is one thing that an agent did. It must hold no password.
type Action struct {
	// Name is a tool's, or an HTTP method.
	Name string
	// Detail says what it was done to.
	Detail string
	// Outcome is "ok", a status or an error.
	Outcome string
}

// UnavailableError says that a driver cannot run, or cannot confine an app.
// Of all a driver's errors, only this one is shown to the remote agent.
type UnavailableError struct {
	// Reason is one line, with nothing in it that the agent may not know.
	Reason string
}

func (e *UnavailableError) Error() string { return e.Reason }

// Unavailable returns an [*UnavailableError].
func Unavailable(format string, args ...any) error {
	return &UnavailableError{Reason: fmt.Sprintf(format, args...)}
}
