package wire

// AccountsParams are those of account.list. They are named as for session.create.
type AccountsParams struct {
	Agent   string `json:"agent,omitempty"`
	Project string `json:"project,omitempty"`
}

// Accounts is the result of account.list.
type Accounts struct {
	Accounts []Account `json:"accounts"`
}

// Account is all that leaves the desktop of one: not even where its token is kept.
type Account struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Plan        string `json:"plan"`
}

// ResolveSignInParams are those of prompt.resolve_sign_in.
type ResolveSignInParams struct {
	AdmissionParams
	Resend bool `json:"resend"`
}

// SignInResolved is the result of prompt.resolve_sign_in.
type SignInResolved struct {
	Status string `json:"status"` // resolved or already_resolved
	// Admission is that of the prompt, if this call sent it again.
	Admission *Admission `json:"admission,omitempty"`
}
