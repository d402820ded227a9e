package httpx

import (
	"net/http"
	"strings"
)

// SendOnce keeps a Transport from repeating a write whose connection broke, as
// it would one with an idempotency key that the server may well ignore. The
// key still goes out, in a spelling that the Transport does not look for.
func SendOnce(header http.Header) {
	for _, name := range [...]string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, ok := header[name]; ok {
			delete(header, name)
			header[strings.ToLower(name)] = values
		}
	}
}
