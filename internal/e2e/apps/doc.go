// Package apps tests apps from end to end: the built binary, real servers and a real browser.
package apps
