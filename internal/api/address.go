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
	ReachPublic   Reach = "public" // whoever can reach --public-url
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
}

// Best returns the address that a phone is most likely to be able to open.
func (a Addresses) Best() Address {
	switch {
	case a.Public != "" && !isLoopback(a.Public):
		return Address{a.Public, ReachPublic}
	case a.Tailnet != "":
		return Address{a.Tailnet, ReachTailnet}
	}
	return Address{cmp.Or(a.Public, a.Local), ReachComputer}
}

func isLoopback(baseURL string) bool {
	u, err := url.Parse(baseURL)
	return err == nil && (strings.HasSuffix("."+u.Hostname(), ".localhost") || net.ParseIP(u.Hostname()).IsLoopback())
}
