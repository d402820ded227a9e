package clockshift

import (
	"os"
	"syscall"
	"unsafe"
)

//go:linkname runtimeClock runtime.vdsoClockgettimeSym
var runtimeClock uintptr

// shift is read by the assembly.
var shift *int64

// shiftedClock returns the address of a clock_gettime that adds shift to the wall clock.
func shiftedClock() uintptr

// Install makes this process follow the file that Variable names.
func Install() {
	file, err := os.Open(os.Getenv(Variable))
	if err != nil {
		panic(err)
	}
	defer file.Close()
	mapped, err := syscall.Mmap(int(file.Fd()), 0, int(unsafe.Sizeof(*shift)), syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		panic(err)
	}
	shift = (*int64)(unsafe.Pointer(&mapped[0])) // the mapping is aligned, and is never undone
	runtimeClock = shiftedClock()
}
