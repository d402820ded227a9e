package tunnel

import (
	"context"
	"errors"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/yamux"
)

// emptyPools drops yamux's spare timers, which cannot cross the edge of a bubble.
func emptyPools() {
	runtime.GC()
	runtime.GC()
}

// joined returns a link whose desktop accepts nothing yet.
func joined(t *testing.T) (link, *yamux.Session) {
	near, far := net.Pipe()
	cfg := muxConfig()
	cfg.AcceptBacklog = 32
	relay, err := yamux.Client(near, cfg)
	desktop, other := yamux.Server(far, muxConfig())
	if err := errors.Join(err, other); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = relay.Close(), desktop.Close() })
	return link{relay, make(chan struct{}, 1)}, desktop
}

func TestABurstOfStreamsKeepsToTheLimit(t *testing.T) {
	emptyPools()
	defer emptyPools()
	synctest.Test(t, func(t *testing.T) {
		l, desktop := joined(t)
		var openers sync.WaitGroup
		var opened, refused atomic.Int32
		for range maxStreams + 100 {
			openers.Go(func() {
				if _, err := l.Open(t.Context()); err == nil {
					opened.Add(1)
				} else if errors.Is(err, ErrBusy) {
					refused.Add(1)
				}
			})
		}
		synctest.Wait()

		impatient, giveUp := context.WithCancel(t.Context())
		giveUp()
		if _, err := l.Open(impatient); !errors.Is(err, context.Canceled) {
			t.Errorf("a caller who had left got %v", err)
		}

		go func() {
			for !desktop.IsClosed() {
				_, _ = desktop.AcceptStream()
			}
		}()
		openers.Wait()
		if opened.Load() != maxStreams || refused.Load() != 100 {
			t.Errorf("%d were opened and %d refused", opened.Load(), refused.Load())
		}
	})
}
