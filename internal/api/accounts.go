package api

// DeskAccountsProbePath fetches each account's token, and lists an AccountProbe of it.
const DeskAccountsProbePath = "/desk/accounts/probe"

// AccountProbe says whether an account can be used. With neither a Problem nor a Note, its token was fetched.
type AccountProbe struct {
	Account string `json:"account"`
	Problem string `json:"problem,omitempty"`
	Note    string `json:"note,omitempty"`
}
