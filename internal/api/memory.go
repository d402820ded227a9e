package api

// DeskMemoryPath takes a MemoryCall, and gives AEP's page of memory records.
const DeskMemoryPath = "/desk/memory"

// MemoryCall is an agent's use of the memory that its AEP preset has.
type MemoryCall struct {
	SessionID string `json:"session_id"`
	Verb      string `json:"verb"` // read, search or write
	Namespace string `json:"namespace,omitempty"`
	Key       string `json:"key,omitempty"`
	Value     string `json:"value,omitempty"`
	Query     string `json:"query,omitempty"`
	Cursor    string `json:"cursor,omitempty"`
}
