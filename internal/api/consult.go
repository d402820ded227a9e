package api

import "strings"

// DeskConsultPath takes a Consultation, and gives its Reply once there is one.
// Hanging up withdraws it.
const DeskConsultPath = "/desk/consult"

// Limits on a Consultation.
const (
	MaxQuestion   = 8 << 10 // bytes, and likewise a command or its description
	MaxChoices    = 12
	MaxChoiceText = 200
)

// Consultation is a question or an approval that a tool puts to the owner.
type Consultation struct {
	// SessionID is where to ask. Without one, Agent and Cwd name a session that holds only such asks.
	SessionID string `json:"session_id,omitempty"`
	Agent     string `json:"agent,omitempty"`
	Cwd       string `json:"cwd,omitempty"`

	Question string   `json:"question,omitempty"`
	Choices  []string `json:"choices,omitempty"`

	// Command makes it an approval.
	Command     string `json:"command,omitempty"`
	Description string `json:"description,omitempty"`
}

// Check refuses one that cannot be asked.
func (c Consultation) Check() error {
	switch {
	case (strings.TrimSpace(c.Question) == "") == (c.Command == ""):
		return InvalidRequest.Errorf("The question is empty. Say what you want to know.")
	case max(len(c.Question)+len(strings.Join(c.Choices, "")), len(c.Command), len(c.Description)) > MaxQuestion:
		return TooLarge.Errorf("A question may have %d KiB, with its choices. Make it shorter.", MaxQuestion>>10)
	case len(c.Choices) > MaxChoices:
		return LimitReached.Errorf("A question may have %d choices. Offer fewer.", MaxChoices)
	}
	return nil
}

// Reply is how a Consultation ended.
type Reply struct {
	Outcome AskOutcome `json:"outcome"`
	// Answer is empty for a question that was skipped.
	Answer string `json:"answer,omitempty"`
}
