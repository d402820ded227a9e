// Package upkeep tests what keeps Tailgate running: the service, restarts, logs and metrics.
package upkeep
