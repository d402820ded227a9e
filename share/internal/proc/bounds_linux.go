package proc

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what we use. Version 1 forbids moving
// a file between folders, which programs need, so it counts as none.
const (
	landlockRefer    = 2
	landlockTruncate = 3
	landlockScopes   = 6
	landlockSockets  = 9
)

const (
	accessRead = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// accessWrite is all but making or moving a link, which could mislead us.
	accessWrite = ^uint64(unix.LANDLOCK_ACCESS_FS_MAKE_SYM)
	// accessFile is what has a meaning for something other than a folder.
	accessFile = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

func landlockVersion() uintptr {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return version
}

// CanConfine reports whether this system keeps a child within its Bounds.
func CanConfine() bool { return landlockVersion() >= landlockRefer }

// CanConfineSockets reports whether Bounds hold for Unix sockets too.
func CanConfineSockets() bool { return landlockVersion() >= landlockSockets }

// confineThread confines the calling thread for good, with all that it starts.
func (b Bounds) confineThread() error {
	if !CanConfine() {
		return nil
	}
	rules, err := newRuleset()
	if err != nil {
		return fmt.Errorf("confining a process: %w", err)
	}
	defer unix.Close(rules.fd)
	for _, path := range b.Read {
		err = errors.Join(err, rules.allow(path, accessRead))
	}
	for _, path := range b.Write {
		err = errors.Join(err, rules.allow(path, accessWrite))
	}
	if err := errors.Join(err, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return fmt.Errorf("confining a process: %w", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(rules.fd), 0, 0); errno != 0 {
		return fmt.Errorf("confining a process: %w", errno)
	}
	return nil
}

type ruleset struct {
	fd      int
	handled uint64
}

func newRuleset() (ruleset, error) {
	version := landlockVersion()
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1}
	if version >= landlockTruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= landlockScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if version >= landlockSockets {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0) //nolint:gosec // x/sys has no wrapper.
	if errno != 0 {
		return ruleset{}, errno
	}
	return ruleset{int(fd), attr.Handled_access_fs}, nil
}

// allow passes over what is missing, and grants nothing by way of a link.
func (r ruleset) allow(path string, access uint64) error {
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&os.ModeSymlink != 0 {
		return nil
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	if !info.IsDir() {
		access &= accessFile
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled, Parent_fd: int32(fd)}                                                    //nolint:gosec // A descriptor fits.
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0) //nolint:gosec // x/sys has no wrapper.
	if errno != 0 {
		return fmt.Errorf("allowing %s: %w", path, errno)
	}
	return nil
}

// Memory returns the bytes of memory that are the child's alone, or 0 if that cannot be told.
func (p *Process) Memory() int64 {
	var size, resident, shared int64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.cmd.Process.Pid))
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}
