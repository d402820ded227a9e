package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailgate-dev/tailgate/internal/testkit"
)

const module = "github.com/tailgate-dev/tailgate/"

// tally counts tests, and prints the output of those that fail.
type tally struct {
	out             io.Writer
	passed          int
	failed, skipped []string
}

func (t *tally) fail(name string)         { t.failed = append(t.failed, name) }
func (t *tally) skip(name, reason string) { t.skipped = append(t.skipped, name+": "+reason) }

// close prints the account, and reports whether the run was a success.
func (t *tally) close(strict bool) bool {
	t.list("Failed:", t.failed)
	if strict {
		t.list("Skipped, which CI does not allow:", t.skipped)
	} else {
		t.list("Skipped:", t.skipped)
	}
	fmt.Fprintf(t.out, "\n%d passed, %d failed, %d skipped\n", t.passed, len(t.failed), len(t.skipped))
	return len(t.failed) == 0 && (!strict || len(t.skipped) == 0)
}

func (t *tally) list(heading string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(t.out, "\n%s\n  %s\n", heading, strings.Join(lines, "\n  "))
	}
}

// event is a line of `go test -json`.
type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

// goPackage is a package whose tests are still running.
type goPackage struct {
	output map[string][]string // of each unfinished test; "" is the package's own
	blamed bool                // a test has failed
}

func (t *tally) readGo(events io.Reader) error {
	packages := map[string]*goPackage{}
	for decoder := json.NewDecoder(events); ; {
		var e event
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading its output: %w", err)
		}
		if packages[e.Package] == nil {
			packages[e.Package] = &goPackage{output: map[string][]string{}}
		}
		p := packages[e.Package]
		switch e.Action {
		case "build-output":
			fmt.Fprint(t.out, e.Output)
		case "output":
			if !strings.HasPrefix(e.Output, "=== ") {
				p.output[e.Test] = append(p.output[e.Test], e.Output)
			}
		case "pass", "fail", "skip":
			if e.Test == "" {
				t.endPackage(p, e)
			} else {
				t.endTest(p, e)
			}
		}
	}
}

func (t *tally) endTest(p *goPackage, e event) {
	name, output := strings.TrimPrefix(e.Package, module)+" "+e.Test, p.output[e.Test]
	delete(p.output, e.Test)
	switch e.Action {
	case "pass":
		t.passed++
	case "fail":
		p.blamed = true
		t.fail(name)
		fmt.Fprint(t.out, strings.Join(output, ""))
	case "skip":
		if reason := skipReason(output); reason != testkit.LeftOut {
			t.skip(name, reason)
		}
	}
}

func (t *tally) endPackage(p *goPackage, e event) {
	name := strings.TrimPrefix(e.Package, module)
	switch e.Action {
	case "pass":
		fmt.Fprintf(t.out, "ok    %s (%.1fs)\n", name, e.Elapsed)
	case "fail":
		// A panic or a timeout is in the output of a test that never ended.
		for _, test := range slices.Sorted(maps.Keys(p.output)) {
			fmt.Fprint(t.out, strings.Join(p.output[test], ""))
		}
		if !p.blamed {
			t.fail(name)
		}
	}
}

var logLine = regexp.MustCompile(`^\s+\S+\.go:\d+: (.*)`)

// skipReason returns the last thing that a skipped test logged.
func skipReason(output []string) string {
	for _, line := range slices.Backward(output) {
		if m := logLine.FindStringSubmatch(line); m != nil {
			return m[1]
		}
	}
	return "no reason given"
}

var nodeTotal = regexp.MustCompile(`(?m)^(?:ℹ|#) (pass|skipped|todo) (\d+)$`)

// readNode counts a finished run of Node's test runner, which failed if err is set.
func (t *tally) readNode(name, output string, err error) {
	totals := map[string]int{}
	for _, m := range nodeTotal.FindAllStringSubmatch(output, -1) {
		totals[m[1]], _ = strconv.Atoi(m[2]) // The pattern admits only digits.
	}
	t.passed += totals["pass"]
	if n := totals["skipped"] + totals["todo"]; n > 0 {
		t.skip(name, fmt.Sprintf("%d left undone: `npm test` there names them", n))
	}
	if err == nil && totals["pass"] == 0 {
		err = errors.New("no test ran")
	}
	if err != nil {
		fmt.Fprint(t.out, output)
		t.fail(fmt.Sprintf("%s: %v", name, err))
		return
	}
	fmt.Fprintf(t.out, "ok    %s (npm test)\n", name)
}
