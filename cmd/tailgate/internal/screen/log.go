package screen

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/tailgate-dev/tailgate/internal/text"
)

// NewLog returns a logger that writes logfmt to a file or a journal, and
// something shorter to a terminal.
func NewLog(out *os.File, verbose bool) *slog.Logger {
	level := slog.LevelInfo
	if verbose {
		level = slog.LevelDebug
	}
	if term.IsTerminal(int(out.Fd())) {
		return slog.New(terse{w: out, level: level})
	}
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level}))
}

type terse struct {
	w     io.Writer
	level slog.Level
	attrs []slog.Attr
}

func (h terse) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h terse) Handle(_ context.Context, r slog.Record) error {
	var details []string
	r.AddAttrs(h.attrs...)
	for attr := range r.Attrs {
		details = append(details, fmt.Sprintf("%s: %v", attr.Key, attr.Value))
	}
	line := r.Time.Format(time.TimeOnly) + " " + r.Message
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	_, err := io.WriteString(h.w, text.Safe(strings.ReplaceAll(line, "\n", " "))+"\n")
	return err
}

func (h terse) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Concat(h.attrs, attrs)
	return h
}

func (h terse) WithGroup(string) slog.Handler { return h }
