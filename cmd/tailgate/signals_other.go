//go:build !unix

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
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}
