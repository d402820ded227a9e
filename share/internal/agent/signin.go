package agent

import "fmt"

// SignedOut is a Failure whose cause is a login that is missing or has expired.
type SignedOut struct{ Failure }

// Unwrap returns the Failure.
func (s SignedOut) Unwrap() error { return s.Failure }

// SignedOutf formats a SignedOut.
func SignedOutf(format string, args ...any) error {
	return SignedOut{Failure(fmt.Sprintf(format, args...))}
}
