package httpx

import (
	"net/http"
	"strings"
)

// Bearer returns the token in the value of an Authorization header, or "".
func Bearer(authorization string) string {
	if scheme, token, ok := strings.Cut(authorization, " "); ok && strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// BearerProtocol returns the token in a WebSocket subprotocol, or "". A browser has no other place for one.
func BearerProtocol(protocol string) string {
	if token, ok := strings.CutPrefix(protocol, "bearer."); ok {
		return token
	}
	return ""
}

// Subprotocols returns those that a WebSocket's handshake offers.
func Subprotocols(r *http.Request) []string {
	return strings.FieldsFunc(strings.Join(r.Header["Sec-Websocket-Protocol"], ","),
		func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
}
