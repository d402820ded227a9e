package tailnet

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"strings"
	"sync"

	"tailscale.com/envknob"
	"tailscale.com/logtail"
	"tailscale.com/types/logger"
)

// stopLogUpload keeps tsnet from sending its logs to Tailscale, which it does
// whatever logger it is given. The switches are the process's, not a node's.
var stopLogUpload = sync.OnceFunc(func() {
	envknob.SetNoLogsNoSupport()
	logtail.Disable() // Or they would still be spooled to disk and compressed.
})

// debugf returns a Tailscale logger that writes at debug level.
func debugf(to *slog.Logger) logger.Logf {
	return func(format string, args ...any) {
		if !to.Enabled(context.Background(), slog.LevelDebug) {
			return
		}
		// Whoever has the login URL can take the node into a tailnet of their own.
		if line := fmt.Sprintf(format, args...); !strings.Contains(line, "AuthURL is ") {
			to.Debug("tailscale", "line", strings.TrimSpace(line))
		}
	}
}

// divertStandardLog takes over the standard logger until restore is called.
func divertStandardLog(to *slog.Logger) (restore func()) {
	if to == slog.Default() {
		return func() {} // The two are joined already, and would feed each other.
	}
	diverted := &logWriter{debugf(to)}
	log.SetOutput(diverted)
	return func() {
		if log.Writer() == diverted {
			log.SetOutput(os.Stderr)
		}
	}
}

type logWriter struct{ logf logger.Logf }

func (w *logWriter) Write(line []byte) (int, error) {
	w.logf("%s", line)
	return len(line), nil
}
