package sqlite

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Time stores *t as Unix milliseconds, and the zero time as NULL. It serves
// both as an argument and as a field to scan into.
func Time(t *time.Time) any { return timeColumn{t} }

type timeColumn struct{ t *time.Time }

func (c timeColumn) Value() (value driver.Value, _ error) {
	if !c.t.IsZero() {
		value = c.t.UnixMilli()
	}
	return value, nil
}

func (c timeColumn) Scan(src any) error {
	switch ms := src.(type) {
	case nil:
		*c.t = time.Time{}
	case int64:
		*c.t = time.UnixMilli(ms).UTC()
	default:
		return fmt.Errorf("a time column holds a %T", src)
	}
	return nil
}

// Now returns the time as a Time column would give it back. It has no
// monotonic reading, so comparisons count the time a laptop spent asleep.
func Now() time.Time { return time.UnixMilli(time.Now().UnixMilli()).UTC() }

// JSON stores the value that pointer points to as JSON text. It serves both
// as an argument and as a field to scan into.
func JSON(pointer any) any { return jsonColumn{pointer} }

type jsonColumn struct{ pointer any }

func (c jsonColumn) Value() (driver.Value, error) {
	text, err := json.Marshal(c.pointer)
	return string(text), err
}

func (c jsonColumn) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds a %T", src)
	}
	return json.Unmarshal([]byte(text), c.pointer)
}

// Upsert returns a statement that inserts a row, or replaces the one with the
// same key. columns is a comma-separated list with a name for each value.
func Upsert(table, columns string, values []any) Statement {
	return SQL("REPLACE INTO "+table+" ("+columns+") VALUES (?"+strings.Repeat(", ?", len(values)-1)+")", values...)
}
