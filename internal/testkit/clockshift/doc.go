// Package clockshift moves the wall clock of one process, and leaves its
// monotonic clock alone, as setting the system's time does. Linux has no
// namespace for the wall clock and Go does not ask the C library for it, so
// this takes the place of the kernel's clock_gettime in Go's runtime.
//
// It works on Linux on amd64, and links only with -ldflags=-checklinkname=0.
package clockshift

// Variable names the environment variable with the path of a file that holds
// the shift: seconds, as a little-endian int64. Write it in place.
const Variable = "TAILGATE_TEST_CLOCK"
