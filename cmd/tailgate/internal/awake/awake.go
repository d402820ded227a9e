// Package awake keeps the computer from going to sleep by itself.
package awake

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tailgate-dev/tailgate/internal/config"
)

const (
	// checkEvery is far below any idle timer that a person would set.
	checkEvery = 5 * time.Second
	// retryAfter spaces the attempts on a system that refuses.
	retryAfter = 10 * time.Minute
)

// system is what differs between platforms.
type system struct {
	// hold prevents sleep until ctx ends. If it returns before that, it says why.
	hold    func(ctx context.Context, when config.KeepAwake) error
	onMains func() bool
}

// Keep prevents sleep at the times that when names, until ctx ends. working
// reports whether a turn is under way.
func Keep(ctx context.Context, when config.KeepAwake, working func() bool, log *slog.Logger) {
	system{hold, onMains}.keep(ctx, when, working, log)
}

func (s system) keep(ctx context.Context, when config.KeepAwake, working func() bool, log *slog.Logger) {
	wanted := map[config.KeepAwake]func() bool{config.AwakeInTurn: working, config.AwakePluggedIn: s.onMains}[when]
	for warned := false; wanted != nil && await(ctx, wanted, true); {
		holding, release := context.WithCancel(ctx)
		go func() {
			await(holding, wanted, false)
			release()
		}()
		err := s.hold(holding, when)
		refused := holding.Err() == nil
		release()
		if refused && !warned {
			warned = true
			log.Warn(`this computer cannot be kept awake; if it never sleeps, set keep_awake = "never" in config.toml`, "why", err)
		}
		if refused && (errors.Is(err, errors.ErrUnsupported) || !sleep(ctx, retryAfter)) {
			return
		}
	}
}

// await waits until condition gives want, and reports false if ctx ends first.
func await(ctx context.Context, condition func() bool, want bool) bool {
	for condition() != want && sleep(ctx, checkEvery) { //nolint:revive // The condition does the work.
	}
	return ctx.Err() == nil
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
