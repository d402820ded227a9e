package kit

import (
	"net/url"
	"regexp"
	"strings"
)

// Hidden stands in an action log for what may be a password.
const Hidden = "[hidden]"

var (
	secretName = regexp.MustCompile(`(?i)pass|pwd|secret|token|credential|auth($|[^o]|ori[sz])|api.?key|one-time|cc-|cvc|cvv|(^|[^a-z])(pw|pin|otp|key)([^a-z]|$)`)
	parameter  = regexp.MustCompile(`[?&;#][^?&;#=]*=[^&#]*`)
)

// NamesSecret reports whether a field or a parameter of this name may hold a password.
func NamesSecret(name string) bool { return secretName.MatchString(name) }

// WithoutSecrets returns a path, less the values of those parameters that may be passwords.
func WithoutSecrets(path string) string {
	return parameter.ReplaceAllStringFunc(path, func(pair string) string {
		name, _, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(name); err != nil || NamesSecret(plain) {
			return name + "=" + Hidden
		}
		return pair
	})
}
