// Package api holds the types of the HTTP API, as docs/api.md describes them,
// and those that pass between a relay and its desktops.
package api

import "slices"

// Kind is the sort of credential that a caller holds.
type Kind string

// The kinds of caller. The zero Kind is a caller with no credential.
const (
	Desk   Kind = "desk" // the command line, on the Unix socket
	Device Kind = "device"
	Token  Kind = "token"
	Relay  Kind = "relay" // a relay's own requests to a desktop
)

// Scope is one right that a credential carries.
type Scope string

// The scopes.
const (
	SessionsRead    Scope = "sessions:read"
	SessionsDrive   Scope = "sessions:drive"
	SessionsApprove Scope = "sessions:approve"
	Apps            Scope = "apps"
	Inbox           Scope = "inbox"
	Persons         Scope = "persons"
)

// AllScopes returns every scope.
func AllScopes() []Scope {
	return []Scope{SessionsRead, SessionsDrive, SessionsApprove, Apps, Inbox, Persons}
}

// Owner is the person that a credential belongs to unless another is named.
const Owner = "owner"

// Caller is who sent a request. The zero Caller may do nothing.
type Caller struct {
	Kind   Kind    `json:"kind"`
	ID     string  `json:"id"`
	Name   string  `json:"name"`
	Person string  `json:"person"`
	Scopes []Scope `json:"scopes"`

	From Source `json:"-"`
}

// DeskCaller returns the caller behind every request on the Unix socket.
func DeskCaller() Caller {
	return Caller{Kind: Desk, ID: "desk", Name: "the desk", Person: Owner, Scopes: AllScopes(), From: Source{Door: DoorSocket}}
}

// Can reports whether c holds scope. Whoever may drive or approve sessions
// may read them, since neither can be done blind.
func (c Caller) Can(scope Scope) bool {
	if scope == SessionsRead && (c.Can(SessionsDrive) || c.Can(SessionsApprove)) {
		return true
	}
	return slices.Contains(c.Scopes, scope)
}

// Door is the kind of listener that a request came in by.
type Door string

// The doors. Only the socket stands in for a credential.
const (
	DoorSocket  Door = "socket"
	DoorLocal   Door = "local" // the --listen address
	DoorTailnet Door = "tailnet"
)

// Source is where a request came from, as the connection tells it. No header
// has a say in it.
type Source struct {
	Door     Door
	Addr     string // an IP address
	NodeID   string // empty off the tailnet
	NodeName string
}

// Rule says whether a caller may use a route or a method.
type Rule func(Caller) bool

// Anyone is the rule of a route that needs no credential.
func Anyone(Caller) bool { return true }

// Known allows every caller that has a credential.
func Known(c Caller) bool { return c.Kind != "" }

// Admin allows those who may issue the owner's credentials.
func Admin(c Caller) bool { return c.Kind == Desk }

// Holding allows the callers that hold scope.
func Holding(scope Scope) Rule {
	return func(c Caller) bool { return c.Can(scope) }
}
