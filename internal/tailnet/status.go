package tailnet

import "time"

// Step is the first thing that a node still lacks.
type Step string

// The steps, in the order that a new node takes them.
const (
	StepConnecting  Step = "connecting"  // The control server has to answer.
	StepSignIn      Step = "sign_in"     // The user has to visit LoginURL, or mend the auth key.
	StepApproval    Step = "approval"    // An admin has to approve the machine.
	StepMagicDNS    Step = "magic_dns"   // An admin has to turn MagicDNS on.
	StepHTTPS       Step = "https"       // An admin has to turn HTTPS certificates on.
	StepCertificate Step = "certificate" // A certificate for Name has to arrive.
	StepReady       Step = "ready"       // A phone on the tailnet can open https://Name.
)

// Status is how far a node has got. Fields are empty while unknown.
type Status struct {
	Step Step `json:"step"`
	// LoginURL is where to sign the node in, at StepSignIn.
	LoginURL string `json:"login_url,omitempty"`
	// Name is the node's full DNS name, with no final dot.
	Name string `json:"name,omitempty"`
	// Tailnet is the tailnet's name, and Login the user who owns the node.
	Tailnet string `json:"tailnet,omitempty"`
	Login   string `json:"login,omitempty"`
	// Problem gives the cause and the next step when something is wrong, rather
	// than merely not done yet. At StepReady it is a warning.
	Problem string `json:"problem,omitempty"`
	// Phone is the name of an iOS or Android peer.
	Phone string `json:"phone,omitempty"`
	// KeyExpiry is when the node must sign in again. Zero means never.
	KeyExpiry time.Time `json:"key_expiry,omitzero"`
}
