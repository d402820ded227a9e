package pairing

import (
	"cmp"
	"errors"
	"net/netip"
	"sync"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
)

const (
	failureWindow = time.Minute
	// maxFailures is how many failed credentials a source is told about in one
	// window. Valid ones pass regardless, since behind a proxy or on loopback
	// everyone shares a source.
	maxFailures = 30
	// maxGuesses is where that ends for secrets short enough to type: past it,
	// they are refused unread.
	maxGuesses = 300
	maxSources = 10_000
)

// limiter counts failures by source. The zero value is ready to use.
type limiter struct {
	mu      sync.Mutex
	windows map[string]*window
	pruned  time.Time
}

type window struct {
	ends     time.Time
	failures int
}

// refuse counts err against its source, and returns what the client is told.
func (a *Authority) refuse(from api.Source, err error) error {
	// These go only to the true holder of a credential, who must hear them to recover.
	if p, ok := errors.AsType[*api.Problem](err); ok && (p.Code == api.TokenExpired || p.Code == api.Revoked) {
		return err
	}
	return cmp.Or(a.failures.count(from), err)
}

// count records a failure, and returns an error if it is one too many.
func (l *limiter) count(from api.Source) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.windowLocked(from)
	w.failures++
	return w.refusalPast(maxFailures)
}

// admitGuess returns an error if a source has had its guesses for now.
func (l *limiter) admitGuess(from api.Source) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.windowLocked(from).refusalPast(maxGuesses - 1)
}

func (w *window) refusalPast(limit int) error {
	if w.failures <= limit {
		return nil
	}
	problem := api.RateLimited.Errorf("Too many wrong credentials came from here. Wait a minute, then try again.")
	problem.RetryAfter = time.Until(w.ends)
	return problem
}

func (l *limiter) windowLocked(from api.Source) *window {
	now := time.Now()
	if now.Sub(l.pruned) >= failureWindow {
		live := map[string]*window{}
		for key, w := range l.windows {
			if now.Before(w.ends) {
				live[key] = w
			}
		}
		l.windows, l.pruned = live, now
	}
	key := sourceKey(from)
	if l.windows[key] == nil && len(l.windows) >= maxSources {
		key = "the rest"
	}
	if w := l.windows[key]; w == nil || !now.Before(w.ends) {
		l.windows[key] = &window{ends: now.Add(failureWindow)}
	}
	return l.windows[key]
}

// sourceKey lumps together the addresses that one machine can choose among.
func sourceKey(from api.Source) string {
	if from.NodeID != "" {
		return from.NodeID
	}
	addr, err := netip.ParseAddr(from.Addr)
	switch addr = addr.Unmap(); {
	case err != nil || addr.IsLoopback():
		return string(from.Door)
	case addr.Is6():
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}
