package proc

// Bounds are the files and folders that a child may use, by whatever link or
// library it comes at them. Paths are absolute and free of symbolic links.
type Bounds struct {
	Read  []string // may be read and run
	Write []string // may be read and changed, and its sockets used
}
