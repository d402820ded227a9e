package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tailgate-dev/tailgate/internal/home"
)

func isRelayKey(key string) bool {
	return slices.Contains([]string{"listen", "public_url", "app_domain", "tailnet", "push", "handler_listen", "handler_client"}, strings.ToLower(key))
}

// Combine gives the home to a config with the relay's settings of one home and
// all the others of a second. Comments are not carried over.
func Combine(to, relay, others home.Dir) error {
	combined := map[string]any{}
	for i, dir := range []home.Dir{relay, others} {
		doc, err := read(dir)
		if err != nil {
			return err
		}
		var keys map[string]any
		if _, err := parse(dir, doc); err != nil {
			return err
		}
		if err := toml.Unmarshal(doc, &keys); err != nil {
			return err
		}
		maps.DeleteFunc(keys, func(key string, _ any) bool { return isRelayKey(key) != (i == 0) })
		maps.Copy(combined, keys)
	}
	doc, err := toml.Marshal(combined)
	if err != nil {
		return err
	}
	return to.WriteFile(fileName, doc)
}
