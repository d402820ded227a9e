package screen

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestALogFileKeepsToItsSize(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := openLogFile(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.file.Close()
	for _, letter := range []byte("abcde") {
		if _, err := log.Write(bytes.Repeat([]byte{letter}, maxLogFile/2)); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{path + ".old": "cd", path: "e"} {
		got, _ := os.ReadFile(name)
		if len(got) != len(want)*maxLogFile/2 || got[0] != want[0] || got[len(got)-1] != want[len(want)-1] {
			t.Errorf("%s has %d bytes, want the lines %s", name, len(got), want)
		}
	}
}
