// Package faults does harm to a real relay and a real desktop while traffic
// flows, and then checks what became of all that they acknowledged. Its tests
// are small unless they are given -full, as `make faults` does. They need Linux.
package faults
