package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/wire"
)

// patience is spent only by a failing test.
const patience = time.Minute

// A fate is the last word that a sender has had about a request.
type fate string

const (
	waiting    fate = "waiting"    // acknowledged, and not yet ended
	done       fate = "done"       // it must have had its effect, once
	cutShort   fate = "cut short"  // reported as unknown, so it may have had it
	unanswered fate = "unanswered" // never acknowledged, and without a key to send it again by
	turnedDown fate = "refused"    // it must not have had it
	lapsed     fate = "lapsed"     // likewise
	forgotten  fate = "forgotten"  // acknowledged, and then denied
)

type request struct {
	text            string // unique, and also its key
	fate            fate
	held, admission string // the ids that it has been given
}

// A sender sends one kind of request as a careful client does: it repeats each
// under the same key until that is acknowledged, and never after.
type sender struct {
	name  string
	pause time.Duration // at most, between requests
	// send sets the fate unless it fails. ask brings that of a waiting request up to date.
	send, ask func(*request) error
	// effects returns the texts that have arrived at the far end, in order.
	effects func() []string
	// unordered means that a later request may overtake one that met a full disk.
	unordered bool

	requests []*request
	repeats  int
	ended    atomic.Int64 // how many of the requests, from the first, wait no more
	trouble  atomic.Pointer[error]
}

// run sends until stopping ends, and returns when nothing waits, or when ctx ends.
func (s *sender) run(ctx, stopping context.Context) {
	for stopping.Err() == nil {
		r := &request{text: fmt.Sprintf("%s %d", s.name, len(s.requests))}
		for !s.succeeds(s.send(r)) && ctx.Err() == nil {
			s.repeats++
			s.catchUp() // a queue may be full of what waits for a turn that was cut short
		}
		s.requests = append(s.requests, r)
		s.catchUp()
	}
	for int(s.ended.Load()) < len(s.requests) && ctx.Err() == nil {
		s.catchUp()
	}
}

func (s *sender) catchUp() {
	for _, r := range s.requests[s.ended.Load():] {
		if r.fate == waiting {
			if err := s.ask(r); api.CodeOf(err) == api.NotFound || reasonOf(err) == wire.NotFound {
				r.fate = forgotten
			} else if !s.succeeds(err) || r.fate == waiting {
				break
			}
		}
		s.ended.Add(1)
	}
	time.Sleep(rand.N(s.pause))
}

func (s *sender) succeeds(err error) bool {
	if err != nil {
		s.trouble.Store(&err)
	}
	return err == nil
}

func reasonOf(err error) wire.Reason {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal.Data.Reason
	}
	return ""
}

// underTraffic runs all the senders during a function, and then until all that they sent has ended.
func (w *world) underTraffic(during func()) {
	ctx, abandon := context.WithCancel(w.t.Context())
	stopping, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer abandon()
	defer stop()
	for _, s := range w.senders {
		running.Go(func() { s.run(ctx, stopping) })
	}
	during()
	stop()
	defer time.AfterFunc(patience, abandon).Stop() // what still waits is then lost
	running.Wait()
}

// awaitTraffic waits until more requests of every kind have ended, and then for a random moment.
func (w *world) awaitTraffic() {
	before := make([]int64, len(w.senders))
	for i, s := range w.senders {
		before[i] = s.ended.Load()
	}
	for i, s := range w.senders {
		w.await(s, func() bool { return s.ended.Load() > before[i] })
	}
	time.Sleep(rand.N(50 * time.Millisecond))
}

func (w *world) await(s *sender, cond func() bool) {
	flowing := false
	defer func() {
		if err := s.trouble.Load(); !flowing && err != nil {
			w.t.Logf("the last trouble with a %s: %v", s.name, *err)
		}
	}()
	testkit.Eventually(w.t, "another "+s.name, cond)
	flowing = true
}
