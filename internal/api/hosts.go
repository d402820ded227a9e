package api

import "time"

// InviteRequest asks for an invite.
type InviteRequest struct {
	Admin bool `json:"admin,omitempty"`
}

// Invite lets one desktop join, and says how it finds the relay.
type Invite struct {
	ID     string `json:"id,omitempty"`
	Secret string `json:"secret"`
	Address
	ControlURL string    `json:"control_url,omitempty"`
	Pin        string    `json:"pin,omitempty"`
	ExpiresAt  time.Time `json:"expires_at"`
}

// JoinRequest trades an invite for a host token.
type JoinRequest struct {
	Secret string `json:"secret"`
	// Identity is the secret that the desktop's id is derived from.
	Identity string `json:"identity"`
	Name     string `json:"name"`
}

// Joined answers a JoinRequest.
type Joined struct {
	HostID string `json:"host_id"`
	Token  string `json:"token"`
	Admin  bool   `json:"admin"`
}

// Enrolment is a desktop as an admin sees it.
type Enrolment struct {
	Host
	// Joined is false for the desktop that shares the relay's home.
	Joined bool   `json:"joined"`
	Admin  bool   `json:"admin"`
	Node   string `json:"node,omitempty"`
}

// Health is the answer of /v1/health.
type Health struct {
	OK      bool      `json:"ok"`
	Version string    `json:"version"`
	Time    time.Time `json:"time"`
}
