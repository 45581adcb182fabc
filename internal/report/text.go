package report

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// color is an ANSI foreground code.
type color string

const (
	red    color = "31"
	green  color = "32"
	yellow color = "33"
	blue   color = "34"
	cyan   color = "36"
)

var levelTags = []struct {
	level finding.Level
	tag   string
	color color
}{{finding.Warn, "WARN", yellow}, {finding.Fail, "FAIL", red}, {finding.Waived, "EXCP", cyan}}

type terminal struct {
	*bufio.Writer
	Options
}

func (t terminal) paint(c color, s string) string {
	if !t.Color {
		return s
	}
	return "\x1b[" + string(c) + "m" + s + "\x1b[0m"
}

// block writes text after a prefix. Later lines get a mark of their own, so
// that none can pass for a finding, a command or the end of a code fence.
func (t terminal) block(prefix, s string) {
	fmt.Fprintln(t, prefix, strings.Join(safeLines(s), "\n     | "))
}

func writeText(w *bufio.Writer, results []finding.Result, options Options) error {
	t := terminal{w, options}
	t.findings(results)
	line, tone := summary(results), green
	for _, worse := range []int{2, 0, 1} {
		if finding.Count(results, levelTags[worse].level) > 0 {
			tone = levelTags[worse].color
		}
	}
	if options.ShowSkipped {
		line += fmt.Sprintf(", %d skipped", finding.Count(results, finding.Skipped))
	}
	_, err := fmt.Fprintf(w, "\n%s\n", t.paint(tone, line))
	return err
}

func (t terminal) findings(results []finding.Result) {
	for _, result := range results {
		t.queries(result)
	}
	for _, result := range results {
		origin := "- " + safeLine(title(result)) + " - " + result.Namespace + " -"
		if title(result) == "-" {
			origin = origin[2:]
		}
		for _, kind := range levelTags {
			for _, f := range result.Findings {
				if f.Level == kind.level && (f.Level != finding.Waived || !t.SuppressExceptions) {
					t.block(t.paint(kind.color, kind.tag)+" "+origin, headline(f))
					t.details(f)
				}
			}
		}
		for _, notice := range result.Notices {
			t.block(t.paint(blue, "NOTE")+" "+origin, notice)
		}
	}
}

func (t terminal) queries(result finding.Result) {
	for _, query := range result.Queries {
		if t.Trace {
			t.block("file: "+safeLine(title(result))+" | query:", query.Text)
		}
		for _, line := range query.Trace {
			t.block(t.paint(blue, "TRAC ")+" ", line)
		}
		for _, line := range query.Prints {
			t.block(t.paint(blue, "PRNT ")+" ", line)
		}
	}
}

func (t terminal) details(f finding.Finding) {
	const indent = "                "
	for _, d := range details(f) {
		line := safeLine(d.text)
		switch d.label {
		case "Risk", "Fix":
			// Only our own prose is wrapped, so that no other text starts a line.
			line = strings.Join(text.Wrap(line, 100-len(indent)), "\n"+indent)
		case "At", "Chain", "Workloads":
			line = strings.ReplaceAll(line, "`", "")
		}
		fmt.Fprintf(t, "     %-10s %s\n", d.label+":", line)
	}
}

// looksFailed matches what some Atlantis version takes for a failure. Go
// lower-cases İ to i.
var looksFailed = regexp.MustCompile(`(?i)(f)a([iİ]l)`)

// writeAtlantis carries the verdict in its text. Up to 0.38 Atlantis blocks on
// "fail" anywhere; later versions block on a leading FAIL or a count of failures.
func writeAtlantis(w *bufio.Writer, results []finding.Result, options Options) error {
	var body bytes.Buffer
	t := terminal{bufio.NewWriter(&body), Options{SuppressExceptions: options.SuppressExceptions}}
	t.findings(results)
	if err := t.Flush(); err != nil {
		return err
	}
	warnings := finding.Count(results, finding.Warn)
	blocking := finding.Count(results, finding.Fail)
	if options.FailOnWarn {
		blocking += warnings
	}
	if blocking > 0 {
		_, err := fmt.Fprintf(w, "FAIL - plangate - %s\n%s\n%s\n", text.Count(blocking, "failure"), &body, summary(results))
		return err
	}
	_, err := fmt.Fprintf(w, "PASS - plangate - %s, %s\n%s", text.Count(warnings, "warning"),
		text.Count(finding.Count(results, finding.Waived), "exception"), looksFailed.ReplaceAll(body.Bytes(), []byte("$1*$2")))
	return err
}

// Error writes why nothing could be checked. In the Atlantis format that must
// itself read as a failure.
func Error(w io.Writer, format Format, cause error) {
	prefix := "Error:"
	if format == Atlantis {
		prefix = "FAIL - plangate - 1 failure - could not check:"
	}
	t := terminal{Writer: bufio.NewWriter(w)}
	t.block(prefix, cause.Error())
	_ = t.Flush()
}
