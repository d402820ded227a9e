//go:build unix

package main

import (
	"os"
	"os/signal"
	"syscall"
)

// stopSignals returns those that tell the process to stop, and disarms those that should not.
func stopSignals() []os.Signal {
	// Neither a closed pipe, nor reading the terminal from the background, is a reason to stop serving.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signal.Ignore(syscall.SIGTTIN)
	stops := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		stops = append(stops, syscall.SIGHUP)
	}
	return stops
}
