//go:build unix

package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// catchSignals returns a context that ends when the process is told to stop,
// so that it can take its agents with it.
func catchSignals(ctx context.Context) (context.Context, context.CancelFunc) {
	// Neither a closed pipe, nor reading the terminal from the background, is a reason to stop serving.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signal.Ignore(syscall.SIGTTIN)
	stops := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		stops = append(stops, syscall.SIGHUP)
	}
	return signal.NotifyContext(ctx, stops...)
}
