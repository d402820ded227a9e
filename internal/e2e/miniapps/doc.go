// Package miniapps tests mini-apps from the command line to the phone, with the built binary and real Deno.
package miniapps
