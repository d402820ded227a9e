package agent

import "fmt"

// SignedOut is a Failure whose cause is a login that is missing or has expired.
type SignedOut struct{ Failure }

// SignedOutf formats a SignedOut.
func SignedOutf(format string, args ...any) error {
	return SignedOut{Failure(fmt.Sprintf(format, args...))}
}
