package pushservice

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// FirefoxPrefs returns what makes Firefox use this service in place of Mozilla's.
func (s *Service) FirefoxPrefs() map[string]any {
	return map[string]any{
		"dom.push.serverURL":                       "ws" + strings.TrimPrefix(s.URL, "http") + "/",
		"dom.push.testing.allowInsecureServerURL":  true,
		"permissions.default.desktop-notification": 1,
		"alerts.useSystemBackend":                  false,
	}
}

// serveFirefox speaks the protocol of Mozilla's service. Firefox does the decrypting.
func (s *Service) serveFirefox(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"push-notification"}, InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer conn.CloseNow()
	send := func(messageType string, fields map[string]any) error {
		fields["messageType"] = messageType
		return wsjson.Write(context.Background(), conn, fields)
	}
	for err == nil {
		var said struct{ MessageType, ChannelID, Key string }
		if wsjson.Read(r.Context(), conn, &said) != nil {
			return
		}
		switch said.MessageType {
		case "hello":
			err = send("hello", map[string]any{"status": http.StatusOK, "uaid": "0123456789abcdef0123456789abcdef", "use_webpush": true})
		case "register":
			endpoint := s.open(said.Key, func(_ Push, body []byte) error {
				return send("notification", map[string]any{
					"channelID": said.ChannelID, "version": rand.Text(), "data": base64url.EncodeToString(body),
					"headers": map[string]string{"encoding": "aes128gcm"},
				})
			})
			err = send("register", map[string]any{"status": http.StatusOK, "channelID": said.ChannelID, "pushEndpoint": endpoint})
		case "unregister":
			err = send("unregister", map[string]any{"status": http.StatusOK, "channelID": said.ChannelID})
		}
	}
}
