//go:build !unix

package home

// isOurs has nothing to check on Windows, where each user has a temporary folder of their own.
func isOurs(string) bool { return true }
