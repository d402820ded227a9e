//go:build unix

package awake

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tailgate-dev/tailgate/internal/config"
)

func TestSleepIsPreventedWhenTheSettingSays(t *testing.T) {
	for _, when := range []config.KeepAwake{config.AwakeInTurn, config.AwakePluggedIn, config.AwakeNever} {
		synctest.Test(t, func(t *testing.T) {
			var held, mains, working atomic.Bool
			computer := system{onMains: mains.Load, hold: func(ctx context.Context, _ config.KeepAwake) error {
				held.Store(true)
				<-ctx.Done()
				held.Store(false)
				return nil
			}}
			go computer.keep(t.Context(), when, working.Load, slog.New(slog.DiscardHandler))
			for _, now := range [][2]bool{{false, false}, {true, false}, {false, true}, {true, true}, {false, false}, {true, true}} {
				mains.Store(now[0])
				working.Store(now[1])
				time.Sleep(2 * checkEvery)
				synctest.Wait()
				if want := when == config.AwakePluggedIn && now[0] || when == config.AwakeInTurn && now[1]; held.Load() != want {
					t.Errorf("%s, on mains %v, working %v: held is %v", when, now[0], now[1], !want)
				}
			}
		})
	}
}

func TestARefusalIsSaidOnceAndTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		tries := 0
		computer := system{onMains: func() bool { return true }, hold: func(context.Context, config.KeepAwake) error {
			tries++
			return errors.New("access denied")
		}}
		ctx, cancel := context.WithTimeout(t.Context(), 5*retryAfter/2)
		defer cancel()
		computer.keep(ctx, config.AwakePluggedIn, nil, slog.New(slog.NewTextHandler(&log, nil)))
		if tries != 3 || strings.Count(log.String(), "access denied") != 1 {
			t.Errorf("%d tries, and the log has %q", tries, log.String())
		}
	})
}

func TestOnlyTheComputersOwnBatteryCounts(t *testing.T) {
	for want, files := range map[bool]map[string]string{
		false: {"BAT0/status": "Not charging\n", "mouse/status": "Discharging\n", "mouse/scope": "Device\n"},
		true:  {"AC/online": "0\n", "BAT0/status": "Full\n", "BAT1/status": "Discharging\n"},
	} {
		dir := t.TempDir()
		for name, value := range files {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(value), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		if discharging(dir) != want {
			t.Errorf("%v: discharging is %v", files, !want)
		}
	}
}
