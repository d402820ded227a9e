// Package pace limits how fast, and how much at once, each of many senders may act.
package pace

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tailgate-dev/tailgate/internal/api"
)

// Limiter lets each sender act Burst times at once, and then once an Interval.
type Limiter struct {
	Burst    int
	Interval time.Duration

	mu      sync.Mutex
	senders map[string]*rate.Limiter
}

// Take counts one act, or returns the refusal, which calls the acts what.
func (l *Limiter) Take(sender, what string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.senders == nil {
		l.senders = map[string]*rate.Limiter{}
	}
	if l.senders[sender] == nil {
		maps.DeleteFunc(l.senders, func(_ string, rested *rate.Limiter) bool { return rested.Tokens() >= float64(l.Burst) })
		l.senders[sender] = rate.NewLimiter(rate.Every(l.Interval), l.Burst)
	}
	if l.senders[sender].Allow() {
		return nil
	}
	problem := api.RateLimited.Errorf("Too many %s: after %d at once, the limit is one every %v. Wait, and send it again.", what, l.Burst, l.Interval)
	problem.RetryAfter = l.Interval
	return problem
}
