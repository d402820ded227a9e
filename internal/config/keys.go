package config

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// follow walks key down the Config type. It returns the type at the last
// part that exists, and whether that was all of them.
func follow(key toml.Key) (t reflect.Type, whole bool) {
	t = reflect.TypeFor[Config]()
parts:
	for _, part := range key {
		if t.Kind() == reflect.Map {
			t = t.Elem()
			continue
		}
		if t.Kind() == reflect.Struct {
			for field := range t.Fields() {
				if strings.EqualFold(keyOf(field), part) {
					t = field.Type
					continue parts
				}
			}
		}
		return t, false
	}
	return t, true
}

func keyOf(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
	return name
}

// keysBeside returns the keys that would be right where an unknown one stands.
func keysBeside(unknown toml.Key) []string {
	var keys []string
	if t, _ := follow(unknown); t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			keys = append(keys, keyOf(field))
		}
	}
	return keys
}

// describe says what is wrong with a line in the terms of the file, where the
// parser would name Go types.
func describe(bad *toml.DecodeError) string {
	message := strings.TrimPrefix(bad.Error(), "toml: ")
	t, whole := follow(bad.Key())
	if !whole || len(bad.Key()) == 0 || !strings.HasPrefix(message, "cannot ") {
		return message
	}
	want := map[reflect.Kind]string{
		reflect.String: "a string in quotes",
		reflect.Bool:   "true or false",
		reflect.Slice:  `a list, such as ["my-agent", "--acp"]`,
		reflect.Map:    "a table",
		reflect.Struct: "a table",
	}
	return fmt.Sprintf("%q must be %s", strings.Join(bad.Key(), "."), want[t.Kind()])
}
