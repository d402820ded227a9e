package api

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// Reach says who can open an address.
type Reach string

// The reaches.
const (
	ReachComputer Reach = "computer" // this computer only
	ReachTailnet  Reach = "tailnet"
	ReachPublic   Reach = "public" // anyone, by Funnel or --public-url
)

// Address is one of a relay's base URLs, with no trailing slash.
type Address struct {
	URL   string `json:"url"`
	Reach Reach  `json:"reach"`
}

// Addresses are a relay's base URLs. Local is always set; the others are
// empty while they would not work.
type Addresses struct {
	Local, Tailnet, Public string
	// TailnetUnsure says that Tailnet may still work for those who have it, but is not to be handed out.
	TailnetUnsure bool
	// Funnel says that the internet can reach Tailnet too, as guests.
	Funnel bool
	// ControlURL and Pin help a desktop to reach Tailnet: a self-hosted control
	// server, and the hash of the key of a certificate that the user brought.
	ControlURL, Pin string
}

// Best returns the address that a phone is most likely to be able to open.
func (a Addresses) Best() Address {
	switch {
	case a.Public != "" && !isLoopback(a.Public):
		return Address{a.Public, ReachPublic}
	case a.Tailnet != "" && !a.TailnetUnsure:
		return Address{a.Tailnet, ReachTailnet}
	}
	return Address{cmp.Or(a.Public, a.Local), ReachComputer}
}

// ForGuests returns the address for a guest link: the widest, or with private
// the widest that the internet cannot reach.
func (a Addresses) ForGuests(private bool) Address {
	if private {
		a.Public = ""
	} else if a.Funnel && a.Tailnet != "" {
		return Address{a.Tailnet, ReachPublic}
	}
	return a.Best()
}

// Narrower returns whichever of two reaches lets fewer people in.
func (r Reach) Narrower(other Reach) Reach {
	if r == ReachComputer || other == ReachPublic {
		return r
	}
	return other
}

func isLoopback(baseURL string) bool {
	u, err := url.Parse(baseURL)
	return err == nil && (strings.HasSuffix("."+u.Hostname(), ".localhost") || net.ParseIP(u.Hostname()).IsLoopback())
}
