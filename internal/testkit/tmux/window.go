package tmux

import "strconv"

// Styled is Text with the sequences that give it colour.
func (term *Terminal) Styled() string { return term.run("capture-pane", "-p", "-e", "-S", "-") }

// Describe fills in one of tmux's formats, such as "#{cursor_x}".
func (term *Terminal) Describe(format string) string {
	return term.run("display-message", "-p", format)
}

// Resize changes the size of the window.
func (term *Terminal) Resize(cols, rows int) {
	term.run("resize-window", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows))
}
