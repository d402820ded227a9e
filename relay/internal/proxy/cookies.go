package proxy

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Browsers send a host's cookies to all of its ports, so to every app. These
// names keep them apart, for the app whose id is 7421:
//
//	tailgate-7421      the relay's credential for that app
//	tailgate-7421.sid  the app's own HttpOnly cookie "sid"
//
// A prefix to which browsers give a meaning, such as __Host-, stays in front.

const cookieMark = "tailgate-"

var meaningfulPrefix = regexp.MustCompile(`^(?i)__(host-http|host|http|secure)-`)

// Jar is one app's share of a browser's cookies.
type Jar struct{ mark string }

// NewJar returns the jar of the app with an id.
func NewJar(id int) Jar { return Jar{cookieMark + strconv.Itoa(id)} }

// CredentialName returns the name of the relay's own cookie for the app.
func (j Jar) CredentialName(secure bool) string {
	if secure {
		return "__Host-" + j.mark
	}
	return j.mark
}

func splitPrefix(name string) (prefix, rest string) {
	if strings.HasPrefix(name, "__") {
		prefix = meaningfulPrefix.FindString(name)
	}
	return prefix, name[len(prefix):]
}

func isMarked(name string) bool {
	_, rest := splitPrefix(name)
	id, ok := strings.CutPrefix(strings.ToLower(rest), cookieMark)
	return ok && id != "" && '0' <= id[0] && id[0] <= '9'
}

func (j Jar) marked(name string) string {
	prefix, rest := splitPrefix(name)
	return prefix + j.mark + "." + rest
}

// admit leaves in a request the cookies that are the app's to see, under the
// names that it gave them. It does not parse values, which net/http would alter.
func (j Jar) admit(header http.Header) {
	var own, ownNames, shared []string
	for _, line := range header["Cookie"] {
		for pair := range strings.SplitSeq(line, ";") {
			pair = strings.TrimSpace(pair)
			name, value, _ := strings.Cut(pair, "=")
			prefix, rest := splitPrefix(name)
			// The second test keeps a script from making what would arrive as a __Host- cookie.
			if bare, ok := strings.CutPrefix(rest, j.mark+"."); ok && j.marked(prefix+bare) == name {
				own, ownNames = append(own, prefix+bare+"="+value), append(ownNames, prefix+bare)
			} else if pair != "" && !isMarked(name) {
				shared = append(shared, pair)
			}
		}
	}
	// Another app's script must not stand in for this one's login.
	shared = slices.DeleteFunc(shared, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(ownNames, name)
	})
	delete(header, "Cookie")
	if all := slices.Concat(own, shared); len(all) > 0 {
		header["Cookie"] = []string{strings.Join(all, "; ")}
	}
}

// confine keeps the cookies that an answer sets to this app, as far as browsers
// allow. sent are the Cookie lines of the request, as the browser made it.
func (j Jar) confine(header http.Header, sent []string) {
	lines := header["Set-Cookie"]
	delete(header, "Set-Cookie")
	for _, line := range lines {
		pair, rest, _ := strings.Cut(line, ";")
		name, value, _ := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); name == "" || !strings.Contains(pair, "=") {
			continue // a browser would send the value alone, which could read as any cookie
		}
		attributes, httpOnly := hostOnly(rest)
		switch {
		case httpOnly:
			header.Add("Set-Cookie", j.marked(name)+"="+value+attributes)
		case !isMarked(name):
			header.Add("Set-Cookie", name+"="+value+attributes)
			// Many frameworks leave HttpOnly out when they delete a cookie.
			if expired(attributes) || strings.Contains(strings.Join(sent, ";"), j.marked(name)+"=") {
				header.Add("Set-Cookie", j.marked(name)+"="+attributes+"; Max-Age=0")
			}
		}
	}
}

// hostOnly drops Domain, which names either localhost or all the neighbours.
func hostOnly(attributes string) (kept string, httpOnly bool) {
	var out strings.Builder
	for attribute := range strings.SplitSeq(attributes, ";") {
		name, _, _ := strings.Cut(attribute, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		if httpOnly = httpOnly || name == "httponly"; name != "domain" && name != "" {
			out.WriteString(";" + attribute)
		}
	}
	return out.String(), httpOnly
}

func expired(attributes string) bool {
	c, err := http.ParseSetCookie("c=" + attributes)
	return err == nil && (c.MaxAge < 0 || c.MaxAge == 0 && !c.Expires.IsZero() && c.Expires.Before(time.Now()))
}
