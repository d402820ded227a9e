package tailnet

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestFailedIssueBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var minutes []int
		keeper := newCertKeeper(&certIssuer{pair: func(context.Context, string) ([]byte, []byte, error) {
			minutes = append(minutes, int(time.Since(began).Minutes()))
			return nil, nil, errors.New("refused")
		}})
		for ; time.Since(began) < 3*time.Hour; time.Sleep(lookInterval) {
			keeper.tend(t.Context(), "node.example", time.Now())
			if !keeper.state.fetching.IsZero() {
				keeper.settle(<-keeper.results, time.Now())
			}
		}
		if want := []int{0, 1, 5, 21, 81, 141}; !slices.Equal(minutes, want) {
			t.Errorf("asked at minutes %v, want %v", minutes, want)
		}
	})
}

func TestStalledIssueIsExplainedThenGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keeper := newCertKeeper(&certIssuer{pair: func(ctx context.Context, _ string) ([]byte, []byte, error) {
			<-ctx.Done()
			return nil, nil, ctx.Err()
		}})
		keeper.tend(t.Context(), "node.example", time.Now())
		if got := keeper.state.problem(time.Now().Add(time.Minute)); got != "" {
			t.Errorf("after a minute the problem is %q, want none yet", got)
		}
		if got := keeper.state.problem(time.Now().Add(2 * time.Minute)); !strings.Contains(got, "unusually long") {
			t.Errorf("after two minutes the problem is %q, want the stall", got)
		}
		keeper.settle(<-keeper.results, time.Now())
		if got := keeper.state.problem(time.Now()); !strings.Contains(got, "tries again at") {
			t.Errorf("after the timeout the problem is %q, want the next attempt's time", got)
		}
	})
}
