package pace

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestASenderWaitsOnlyForItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := Turns{AtOnce: 2}
		wait := func(sender string) func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			done, _ := turns.Wait(ctx, sender)
			return done
		}
		first, second, other := wait("a"), wait("a"), wait("b")
		if first == nil || second == nil || other == nil || wait("a") != nil {
			t.Fatal("a must get two turns and no third, and b one beside them")
		}
		time.AfterFunc(time.Second, first)
		third := wait("a")
		if third == nil {
			t.Fatal("a turn that ended was not passed on")
		}
		second()
		third()
		other()
		if len(turns.lines) != 0 {
			t.Errorf("senders with nothing under way are remembered: %v", turns.lines)
		}
	})
}
