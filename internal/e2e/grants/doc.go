// Package grants tests driver grants through the built binary.
package grants
