package api

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"
)

// HeldState is where a held request is.
type HeldState string

// The states; docs/api.md says what each means.
const (
	StateHeld      HeldState = "held"
	StateSent      HeldState = "sent"
	StateDelivered HeldState = "delivered"
	StateRefused   HeldState = "refused"
	StateLapsed    HeldState = "lapsed"
	StateCancelled HeldState = "cancelled"
)

// Held is a request that a relay has stored for a desktop.
type Held struct {
	ID        string          `json:"id"`
	Key       string          `json:"key"`
	HostID    string          `json:"host_id"`
	State     HeldState       `json:"state"`
	Detail    string          `json:"detail,omitempty"`
	CreatedAt time.Time       `json:"created_at"`
	Request   json.RawMessage `json:"request,omitempty"`
	Response  json.RawMessage `json:"response,omitempty"`
}

// A relay does not read what it holds, so the desktop tells it all it needs
// in these two headers.
const (
	// HeldHeader marks a held request, with HeldDeliver or HeldRecall. On the
	// answer it has HeldTaken, HeldRefused or HeldLater.
	HeldHeader = "Tailgate-Held"
	// LaneHeader on the answer names the line that the request stands in. On a
	// request it lists the lanes in which an earlier one is still waiting.
	LaneHeader = "Tailgate-Lane"

	HeldDeliver = "deliver"
	// HeldRecall asks only whether an earlier attempt arrived.
	HeldRecall = "recall"

	HeldTaken   = "taken"
	HeldRefused = "refused"
	// HeldLater means that nothing was done, and that it may work later.
	HeldLater = "later"
)

// Lane returns the lane of the requests about one thing, in a form that is safe in a header.
func Lane(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:8])
}
