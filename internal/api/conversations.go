package api

import "time"

// The desk's routes for conversations that were begun in an agent's own interface.
const (
	DeskConversationsPath = "/desk/conversations"
	DeskPickUpPath        = "/desk/conversations/pick-up"
)

// ConversationQuery says whose conversations to list, or with ID, which one to pick up.
type ConversationQuery struct {
	Agent   string `json:"agent"`
	Project string `json:"project"`
	Account string `json:"account,omitempty"`
	ID      string `json:"id,omitempty"`
}

// Conversation is one that an agent has on record.
type Conversation struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
	// SessionID names the session that holds it, if one does.
	SessionID string `json:"session_id,omitempty"`
}
