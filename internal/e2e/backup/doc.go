// Package backup tests backups, restores and moves with the real binary, and
// that homes of earlier formats still open.
package backup
