package daemon

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// listenForApp keeps to loopback whatever --listen says, since an app's name there is under localhost.
func (d *Daemon) listenForApp(port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(d.ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
}

// parseAppDomain returns the base URL whose subdomains are apps. With no scheme it is HTTPS.
func parseAppDomain(typed string) (string, error) {
	domain := strings.Replace(strings.TrimSpace(typed), "*.", "", 1)
	if domain != "" && !strings.Contains(domain, "://") {
		domain = "https://" + strings.TrimPrefix(domain, ".")
	}
	base, err := parsePublicURL(domain)
	if u, _ := url.Parse(base); err != nil || net.ParseIP(u.Hostname()) != nil {
		return "", fmt.Errorf("%q cannot be the domain of apps; give a name whose subdomains all lead to the relay, such as apps.example.com", typed)
	}
	return base, nil
}
