// Package chat tests `run` and `session attach`: the built binary, in tmux and in pipes.
package chat
