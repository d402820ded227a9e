package httpx

import (
	"context"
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
		if conn.Ping(patience) != nil {
			gone()
		} else {
			timer.Reset(pingInterval)
		}
	})
	return timer
}
