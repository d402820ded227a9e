package config

import (
	"fmt"
	"strings"
)

// KeepAwake says when the computer is kept from sleeping. Empty means AwakePluggedIn.
type KeepAwake string

// The values of keep_awake.
const (
	AwakeInTurn    KeepAwake = "turn"
	AwakePluggedIn KeepAwake = "plugged-in"
	AwakeNever     KeepAwake = "never"
)

func (k *KeepAwake) normalize() error {
	switch tidy := KeepAwake(strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(string(*k))))); tidy {
	case "", AwakeInTurn, AwakePluggedIn, AwakeNever:
		*k = tidy
		return nil
	}
	return fmt.Errorf("keep_awake is %q; make it %q, %q or %q", *k, AwakeInTurn, AwakePluggedIn, AwakeNever)
}
