// Package e2e has no code, only tests of the whole product. They run the real
// binary, with a real tailnet, terminal, browser and coding agents where the
// subject calls for them.
package e2e
