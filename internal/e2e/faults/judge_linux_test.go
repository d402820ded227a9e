package faults

import (
	"fmt"
	"slices"
)

// judge holds what each sender was told against what arrived at the far end.
func (w *world) judge() (complaints []string) {
	late := 0
	for _, s := range w.senders {
		complaints, late = append(complaints, w.judgeSender(s)...), late+s.count(lapsed)
	}
	if w.mayLapse && late == 0 {
		complaints = append(complaints, "nothing lapsed, though a prompt was held past its time limit")
	}
	return complaints
}

func (w *world) judgeSender(s *sender) (complaints []string) {
	complain := func(format string, args ...any) { complaints = append(complaints, fmt.Sprintf(format, args...)) }
	effects, times := s.effects(), map[string]int{}
	for _, text := range effects {
		times[text]++
	}
	var inOrder []string
	for _, r := range s.requests {
		switch n := times[r.text]; {
		case n > 1:
			complain("doubled: %s arrived %d times", r.text, n)
		case r.fate == forgotten, r.fate == waiting, r.fate == done && n == 0:
			complain("lost: %s is %s, and arrived %d times", r.text, r.fate, n)
		case r.fate == turnedDown, r.fate == lapsed && (n == 1 || !w.mayLapse):
			complain("wrongly ended: %s is %s, and arrived %d times", r.text, r.fate, n)
		}
		if times[r.text] > 0 {
			inOrder = append(inOrder, r.text)
		}
	}
	if len(complaints) == 0 && !s.unordered && !slices.Equal(effects, inOrder) {
		complain("out of order: %s", s.name)
	}
	// Only what is running when the desktop dies has that excuse.
	if n := s.count(cutShort); n > w.kills[w.desktop] {
		complain("lost: %s was cut short %d times in %d kills of the desktop", s.name, n, w.kills[w.desktop])
	}
	return complaints
}

func (s *sender) count(f fate) (n int) {
	for _, r := range s.requests {
		if r.fate == f {
			n++
		}
	}
	return n
}
