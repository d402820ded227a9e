package tailnet

import (
	"bytes"
	"log"
	"log/slog"
	"strings"
	"testing"
)

func TestStandardLogIsDivertedUntilRestored(t *testing.T) {
	var got bytes.Buffer
	restore := divertStandardLog(slog.New(slog.NewTextHandler(&got, &slog.HandlerOptions{Level: slog.LevelDebug})))
	diverted := log.Writer()
	log.Print("100% noise")
	restore()
	if !strings.Contains(got.String(), "100% noise") {
		t.Errorf("the node's log has %q, want the standard logger's line", &got)
	}
	if log.Writer() == diverted {
		t.Error("the standard logger is still diverted")
	}
}

func TestTheLoginURLIsNotLogged(t *testing.T) {
	var got bytes.Buffer
	logf := debugf(slog.New(slog.NewTextHandler(&got, &slog.HandlerOptions{Level: slog.LevelDebug})))
	logf("control: AuthURL is %v", "https://control.test/a/secret")
	logf("control: %s", "registered")
	if strings.Contains(got.String(), "secret") || !strings.Contains(got.String(), "registered") {
		t.Errorf("the log has %q, want only the second line", &got)
	}
}
