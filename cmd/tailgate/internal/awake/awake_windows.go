package awake

import (
	"context"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/tailgate-dev/tailgate/internal/config"
)

// The flags of SetThreadExecutionState.
const (
	continuous     = 0x80000000
	systemRequired = 0x1
)

var kernel = windows.NewLazySystemDLL("kernel32.dll")

func hold(ctx context.Context, _ config.KeepAwake) error {
	runtime.LockOSThread() // the state belongs to a thread
	defer runtime.UnlockOSThread()
	set := kernel.NewProc("SetThreadExecutionState")
	if previous, _, err := set.Call(continuous | systemRequired); previous == 0 {
		return err
	}
	<-ctx.Done()
	_, _, _ = set.Call(continuous)
	return nil
}

func onMains() bool {
	var status struct { // SYSTEM_POWER_STATUS
		acLine byte
		_      [3]byte
		_      [2]uint32
	}
	known, _, _ := kernel.NewProc("GetSystemPowerStatus").Call(uintptr(unsafe.Pointer(&status)))
	return known == 0 || status.acLine != 0
}
