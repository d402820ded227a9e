package api

// The routes that report on a process. They are where Prometheus and `go tool pprof` look.
const (
	MetricsPath  = "/metrics"
	ProfilesPath = "/debug/pprof/"
)
