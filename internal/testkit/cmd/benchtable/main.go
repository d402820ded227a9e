// Benchtable runs the benchmarks, one at a time, and prints one Markdown table
// of each figure beside its baseline and its target. A missed target is marked,
// and is no failure: only a benchmark that does not report is.
//
// Usage:
//
//	benchtable [PATTERN]
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

func main() {
	if err := run(context.Background(), strings.Join(os.Args[1:], "|")); err != nil {
		fmt.Fprintln(os.Stderr, "benchtable:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, pattern string) error {
	wanted, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		return err
	}
	var table strings.Builder
	table.WriteString("| What | Measured | Baseline, in the same run | Target |\n|---|---|---|---|\n")
	for _, b := range benchmarks {
		if !wanted.MatchString(b.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, "Running", b.name)
		cmd := exec.CommandContext(ctx, "go", "test", "-vet=off", "-run=^$", "-bench=^Benchmark"+b.name+"$", fmt.Sprintf("-benchtime=%dx", b.rounds), b.pkg)
		output, failure := cmd.CombinedOutput()
		if failure = errors.Join(failure, b.print(&table, string(output))); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w\n%s", b.name, failure, output))
		}
	}
	fmt.Print(table.String())
	return err
}

// result matches a line of results: the sub-benchmark, if any, and the pairs of value and unit.
var result = regexp.MustCompile(`(?m)^Benchmark\w+(?:/(\S+?))?(?:-\d+)?\s+\d+\s+(.+)$`)

// metricsIn returns each value by "unit", or by "sub-benchmark unit".
func metricsIn(output string) map[string]float64 {
	metrics := map[string]float64{}
	for _, line := range result.FindAllStringSubmatch(output, -1) {
		for fields := strings.Fields(line[2]); len(fields) >= 2; fields = fields[2:] {
			if value, err := strconv.ParseFloat(fields[0], 64); err == nil {
				metrics[strings.TrimSpace(line[1]+" "+fields[1])] = value
			}
		}
	}
	return metrics
}

func (b benchmark) print(table io.Writer, output string) error {
	metrics := metricsIn(output)
	for _, r := range b.rows {
		value, hasValue := metrics[r.metric]
		base, hasBase := metrics[r.baseline]
		if !hasValue || !hasBase && r.baseline != "" {
			return fmt.Errorf("it did not report %q and %q", r.metric, r.baseline)
		}
		measured, beside, target := figure(value)+" "+r.unit, "", r.target.words
		if hasBase {
			beside = figure(base) + " " + r.baselineIs
		}
		if r.target.isRatio {
			measured += fmt.Sprintf(", or %.2f×", value/base)
		}
		if r.target.met != nil && !r.target.met(value, base) {
			target += ": **missed**"
		}
		if _, err := fmt.Fprintf(table, "| %s | %s | %s | %s |\n", r.what, measured, beside, target); err != nil {
			return err
		}
	}
	return nil
}

// figure keeps three digits, which is more than any of these can be trusted for.
func figure(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	if math.Abs(rounded) >= 1000 {
		digits := strconv.Itoa(int(rounded))
		for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
			digits = digits[:at] + "," + digits[at:]
		}
		return digits
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

type target struct {
	words   string
	isRatio bool
	met     func(value, baseline float64) bool
}

func atMost(limit float64) target {
	return target{"At most " + figure(limit), false, func(v, _ float64) bool { return v <= limit }}
}

func addsAtMost(limit float64) target {
	return target{"At most " + figure(limit) + " more", false, func(v, base float64) bool { return v-base <= limit }}
}

func timesAtMost(limit float64) target {
	return target{"At most " + figure(limit) + "×", true, func(v, base float64) bool { return v <= limit*base }}
}

func timesAtLeast(limit float64) target {
	return target{"At least " + figure(limit) + "×", true, func(v, base float64) bool { return v >= limit*base }}
}

func (t target) or(other target) target {
	words := t.words + ", or " + strings.TrimPrefix(other.words, "At most ")
	return target{words, t.isRatio, func(v, base float64) bool { return t.met(v, base) || other.met(v, base) }}
}
