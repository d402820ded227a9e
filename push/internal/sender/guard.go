package sender

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
)

const (
	maxEndpoint = 2048
	// dialTimeout is for one address, so that a dead one leaves time for the next.
	dialTimeout = 4 * time.Second
)

var errPrivate = errors.New("its address is not public")

// guard keeps pushes off private networks: an endpoint is a client's word, and
// the relay can reach places that the client cannot.
type guard struct {
	allowed []*url.URL // the origins that the owner has named
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

func parseAllowed(origins []string) (allowed []*url.URL, _ error) {
	for _, typed := range origins {
		origin := strings.TrimSpace(typed)
		if !strings.Contains(origin, "://") {
			origin = "https://" + origin
		}
		u, ok := parseURL(origin)
		if !ok || strings.Trim(u.RequestURI(), "/") != "" || strings.Contains(u.Host, "*") {
			return nil, fmt.Errorf("push.allow in the config has %q; name one push service, such as \"https://push.example.com:8443\"", typed)
		}
		allowed = append(allowed, u)
	}
	return allowed, nil
}

// parseURL spells the origin as a push service expects it in a token's audience, which the library copies as it is.
func parseURL(raw string) (*url.URL, bool) {
	u, err := url.Parse(raw)
	if err != nil || defaultPort(u) == "" || u.Hostname() == "" || u.User != nil {
		return nil, false
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), ":"+defaultPort(u))
	return u, true
}

func defaultPort(u *url.URL) string { return map[string]string{"https": "443", "http": "80"}[u.Scheme] }

func addressOf(u *url.URL) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort(u)))
}

// check refuses what can be seen to be wrong without a look-up.
func (g guard) check(endpoint string) (*url.URL, error) {
	u, ok := parseURL(strings.TrimSpace(endpoint))
	if !ok || len(endpoint) > maxEndpoint {
		return nil, api.InvalidRequest.Errorf(`"endpoint" must be the https URL that the browser gave, of up to %d characters.`, maxEndpoint)
	}
	if slices.ContainsFunc(g.allowed, func(origin *url.URL) bool { return origin.Scheme == u.Scheme && origin.Host == u.Host }) {
		return u, nil
	}
	ip, notIP := netip.ParseAddr(u.Hostname())
	if u.Scheme != "https" || notIP == nil && !isPublic(ip) || under(u.Hostname(), "localhost") {
		return nil, api.InvalidRequest.Errorf("A push service must use https and have a public address. To use this one, add %.200q to `allow` under [push] in the relay's config.", u.Scheme+"://"+u.Host)
	}
	return u, nil
}

// dialContext connects to the very addresses that it has checked, so a name cannot change its answer in between.
func (g guard) dialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ips, err := g.resolve(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(g.allowed, func(origin *url.URL) bool { return addressOf(origin) == address }) {
		ips = slices.DeleteFunc(ips, func(ip netip.Addr) bool { return !isPublic(ip) })
	}
	err = errPrivate
	for _, ip := range ips {
		var conn net.Conn
		if conn, err = g.dial(ctx, network, net.JoinHostPort(ip.Unmap().String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

var (
	nat64    = netip.MustParsePrefix("64:ff9b::/96")
	globalV6 = netip.MustParsePrefix("2000::/3")
	// reserved is what netip counts as global, though it is not on the internet. The tailnet is in 100.64.0.0/10.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("192.88.99.0/24"), netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("203.0.113.0/24"), netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/23"), netip.MustParsePrefix("2001:db8::/32"), netip.MustParsePrefix("2002::/16"),
		netip.MustParsePrefix("3fff::/20"),
	}
)

func isPublic(ip netip.Addr) bool {
	if ip = ip.Unmap(); nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && (ip.Is4() || globalV6.Contains(ip)) &&
		!slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(ip) })
}

// under reports whether host is one of domains, or a name within one.
func under(host string, domains ...string) bool {
	host = "." + strings.TrimSuffix(strings.ToLower(host), ".")
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
}
