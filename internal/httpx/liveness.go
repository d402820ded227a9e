package httpx

import (
	"context"
	"errors"
	"time"

	"github.com/coder/websocket"
)

const pingInterval = time.Minute

// WatchLiveness calls gone if a client stops answering. A phone that loses
// its signal says nothing, and would otherwise hold its place for hours.
func WatchLiveness(ctx context.Context, conn *websocket.Conn, gone func()) *time.Timer {
	var timer *time.Timer
	armed := make(chan struct{})
	defer close(armed)
	timer = time.AfterFunc(pingInterval, func() {
		<-armed
		patience, cancel := context.WithTimeout(ctx, WriteTimeout)
		defer cancel()
		err := conn.Ping(patience)
		// A ping waits only 5 s for its turn, which a large message on a slow link outlasts.
		for errors.Is(err, context.DeadlineExceeded) && patience.Err() == nil {
			err = conn.Ping(patience)
		}
		if err != nil {
			gone()
		} else {
			timer.Reset(pingInterval)
		}
	})
	return timer
}
