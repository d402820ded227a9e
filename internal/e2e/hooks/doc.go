// Package hooks tests both kinds of hook from end to end: those that agents at
// the desk run, and those of the config around the agents that Tailgate runs.
package hooks
