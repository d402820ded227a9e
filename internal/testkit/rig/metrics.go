package rig

import (
	"strconv"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/api"
)

// Metrics returns the metrics of the running process, by name and labels.
func (m *Machine) Metrics() map[string]float64 {
	m.t.Helper()
	_, page := m.Desk().Fetch("GET "+api.MetricsPath, nil)
	metrics := map[string]float64{}
	for line := range strings.Lines(page) {
		name, written, _ := strings.Cut(strings.TrimSpace(line), " ")
		if value, err := strconv.ParseFloat(written, 64); err == nil {
			metrics[name] = value
		}
	}
	if metrics["go_goroutines"] == 0 {
		m.t.Fatalf("these are no metrics: %.200s", page)
	}
	return metrics
}
