package workspace

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tailgate-dev/tailgate/internal/wire"
)

// FuzzChanges checks that no file's name passes for a record, and that any output at all yields only names that are in it.
func FuzzChanges(f *testing.F) {
	f.Add("a", "b", "c", uint16(1))
	f.Add(":100644 100644 0 0 D", "1\t2\t", "-\t-\ta\n", uint16(0))
	f.Add(":\x00a\x00: R\x00b", "1\t1\t\x00", "", uint16(0))
	f.Add(": ", "a", "b", uint16(0))
	f.Fuzz(func(t *testing.T, a, b, c string, n uint16) {
		records := fields([]byte(a + "\x00" + b + "\x00" + c + "\x00"))
		for _, file := range parseChanges(records) {
			if file.Path != "" && !slices.Contains(records, file.Path) {
				t.Errorf("it made up %q", file.Path)
			}
		}
		if len(records) != 3 || slices.Contains(records, "") || a == b || b == c || a == c {
			return
		}
		const modes = ":100644 100644 1234567 0000000 "
		got := parseChanges([]string{modes + "R087", a, b, modes + "A", c, fmt.Sprintf("%d\t2\t", n), a, b, "-\t-\t" + c})
		want := []wire.ChangedFile{
			{Path: b, OldPath: a, Status: wire.FileRenamed, Added: int(n), Removed: 2},
			{Path: c, Status: wire.FileAdded, Binary: true},
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %+v, not %+v", got, want)
		}
	})
}

// FuzzDiff checks that no content passes for a header of its patch, and that a cut is reported and splits no character.
func FuzzDiff(f *testing.F) {
	f.Add("a\nb\n", uint8(200))
	f.Add("diff --git a/a b/a\n@@ -1 +1 @@\nend", uint8(0))
	f.Add("€€€", uint8(19))
	padding := strings.Repeat(" ", maxText)
	f.Fuzz(func(t *testing.T, content string, room uint8) {
		const header = "diff --git a/a b/a\n--- /dev/null\n+++ b/a\n"
		hunks := allAdded(content)
		if got := hunksOf(header + hunks); got != hunks {
			t.Errorf("the hunks are %q, not %q", got, hunks)
		}
		long := padding[room:] + hunks
		cut := cutDiff(long, false)
		if len(cut.Hunks) > maxText || !strings.HasPrefix(long, cut.Hunks) || cut.Truncated != (cut.Hunks != long) || cut.Truncated != (len(long) > maxText) {
			t.Fatalf("%d bytes of %d are left, and Truncated is %t", len(cut.Hunks), len(long), cut.Truncated)
		}
		if utf8.ValidString(content) && !utf8.ValidString(long[len(cut.Hunks):]) {
			t.Error("the cut splits a character")
		}
		if cutDiff(hunks, true) != (wire.FileDiff{Binary: true}) {
			t.Error("a binary file has hunks")
		}
	})
}
