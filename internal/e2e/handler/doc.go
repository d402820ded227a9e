// Package handler tests the real binary as a stand-in for Handler's gateway.
package handler
