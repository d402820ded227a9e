package api

import "time"

// PairRequest exchanges a pairing code for a device secret.
type PairRequest struct {
	Code string `json:"code"`
	Name string `json:"name"`
	// RequestID lets a client whose answer was lost ask again.
	RequestID string `json:"request_id,omitempty"`
}

// DeviceSecret answers a PairRequest, and is what a device trades for a token.
type DeviceSecret struct {
	DeviceID string `json:"device_id"`
	Secret   string `json:"secret"`
}

// IssuedToken is a bearer token.
type IssuedToken struct {
	ID        string    `json:"id,omitempty"`
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

// TokenRequest asks for an API token. Zero fields take their defaults.
type TokenRequest struct {
	Name       string  `json:"name,omitempty"`
	Scopes     []Scope `json:"scopes,omitempty"`
	TTLSeconds float64 `json:"ttl_seconds,omitempty"`
}

// CodeRequest asks for a pairing code. Zero fields take their defaults.
type CodeRequest struct {
	// Local asks for a link that this computer's own browser can open.
	Local bool `json:"local,omitempty"`
}

// PairingCode is a code that pairs one device.
type PairingCode struct {
	ID        string    `json:"id"`
	URL       string    `json:"url"`
	Code      string    `json:"code"`
	Reach     Reach     `json:"reach"`
	ExpiresAt time.Time `json:"expires_at"`
}
