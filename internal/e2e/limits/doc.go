// Package limits tries the main limits at their edge and just past it: the built binary, under a memory cap.
package limits
