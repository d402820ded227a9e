package hush

import "strings"

const (
	mask = "[hidden]"
	// pieceSize is the shortest part of a token that is hidden. Parts count,
	// since a token may be cut short, or streamed over several chunks.
	pieceSize = 16
)

type secret struct {
	size     int
	pieces   map[string]bool
	alphabet *[256]bool // spares most text the look-up
}

func newSecret(token string) secret {
	s := secret{size: min(pieceSize, len(token)), pieces: map[string]bool{}, alphabet: new([256]bool)}
	for i := range len(token) {
		if s.alphabet[token[i]] = true; i+s.size <= len(token) {
			s.pieces[token[i:i+s.size]] = true
		}
	}
	return s
}

func (s secret) hide(text string) string { return (&stream{secret: s}).hide(text) }

// stream hides a token in text that comes in chunks, and holds none of it
// back. So of a token that is split, less than one piece gets through.
type stream struct {
	secret secret
	tail   string // the end of the earlier chunks
	hiding bool   // whether that is masked
}

func (st *stream) hide(chunk string) string {
	text, size := st.tail+chunk, st.secret.size
	var out strings.Builder
	done, run := len(st.tail), 0 // text before done has been passed on, or masked
	for i := range len(text) {
		if run++; !st.secret.alphabet[text[i]] {
			run = 0
		}
		if i < done || run < size || !st.secret.pieces[text[i+1-size:i+1]] {
			continue
		}
		if start := max(done, i+1-size); start > done || !st.hiding {
			out.WriteString(text[done:start] + mask)
		}
		done, st.hiding = i+1, true
	}
	st.tail, st.hiding = strings.Clone(text[max(0, len(text)-size+1):]), st.hiding && done == len(text)
	return out.String() + text[done:]
}
