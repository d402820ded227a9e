package hush

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const token = "tok-4fQ9zLx7Vb2Nw8Kd3Hs6Pj1Ym5Rc0Ta"

func TestHide(t *testing.T) {
	for text, want := range map[string]string{
		"KEY=" + token + "\n":   "KEY=[hidden]\n",
		token + " " + token:     "[hidden] [hidden]",
		"…" + token[10:] + "é":  "…[hidden]é",
		"tok-other, and tok-4f": "tok-other, and tok-4f",
	} {
		if got := newSecret(token).hide(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestNoPieceSurvivesAnySplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		st, said := stream{secret: newSecret(token)}, ""
		for rest := "before " + token + " after"; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "size")
			said, rest = said+st.hide(rest[:n]), rest[n:]
		}
		shown, ok := strings.CutSuffix(strings.TrimPrefix(said, "before "), mask+" after")
		if !ok || !strings.HasPrefix(token[:pieceSize-1], shown) {
			t.Fatalf("got %q", said)
		}
	})
}
