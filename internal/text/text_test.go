package text

import "testing"

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"  two\r\n words ": "two words",
		"a\x1b[2Jb":        "a [2Jb",
		"exe.\u202Etxt":    "exe. txt",
		"bad\xff":          "bad\uFFFD",
		"ééééééé and more": "éééééé…",
	} {
		if got := Line(in, 13); got != want {
			t.Errorf("Line(%q) = %q, want %q", in, got, want)
		}
	}
}
