package report

import (
	"bufio"
	"fmt"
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

// tags start a finding's line. A skipped test has no line.
var tags = map[finding.Level]struct {
	text  string
	color color
}{
	finding.Fail:   {"FAIL", red},
	finding.Warn:   {"WARN", yellow},
	finding.Waived: {"EXCP", cyan},
}

// terminal writes the text format.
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
	t.results(results)
	line := summary(results)
	if options.ShowSkipped {
		line += fmt.Sprintf(", %d skipped", finding.Count(results, finding.Skipped))
	}
	_, err := fmt.Fprintf(w, "\n%s%s\n", options.signature(), t.paint(worstColor(results), line))
	return err
}

// signature tells a comment of plangate's from one of conftest's, which looks the same.
func (o Options) signature() string {
	if !o.Signed && !o.Comment {
		return ""
	}
	return strings.TrimSpace("Checked by plangate "+safeLine(o.Version)) + ".\n"
}

func worstColor(results []finding.Result) color {
	for _, level := range []finding.Level{finding.Fail, finding.Warn, finding.Waived} {
		if finding.Count(results, level) > 0 {
			return tags[level].color
		}
	}
	return green
}

// results keeps conftest's order in a terminal, where the last lines are the ones
// in view. A comment is read from the top, so there all the failures come first.
func (t terminal) results(results []finding.Result) {
	for _, result := range results {
		t.queries(result)
	}
	if t.Comment {
		for result, f := range byLevel(results) {
			t.finding(result, f)
		}
		for _, result := range results {
			t.notices(result)
		}
		return
	}
	for _, result := range results {
		for _, level := range []finding.Level{finding.Warn, finding.Fail, finding.Waived} {
			for _, f := range result.Findings {
				if f.Level == level {
					t.finding(result, f)
				}
			}
		}
		t.notices(result)
	}
}

// origin is the part of a line between its tag and its message.
func origin(result finding.Result) string {
	if title(result) == "-" {
		return " - - " + result.Namespace + " -"
	}
	return " - " + safeLine(title(result)) + " - " + result.Namespace + " -"
}

func (t terminal) notices(result finding.Result) {
	for _, notice := range result.Notices {
		t.block(t.paint(blue, "NOTE")+origin(result), notice)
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

func (t terminal) finding(result finding.Result, f finding.Finding) {
	const (
		indent = "                "
		width  = 100
	)
	tag, isShown := tags[f.Level]
	if !isShown || (f.Level == finding.Waived && t.SuppressExceptions) {
		return
	}
	t.block(t.paint(tag.color, tag.text)+origin(result), headline(f))

	// A warning comes back on every pull request, so a comment links to its advice.
	blocks := f.IsFailure() || t.FailOnWarn
	if t.Comment && !blocks && f.Page() != "" {
		f.Impact = ""
		f.Fix = ""
	}
	for _, d := range details(f) {
		line := safeLine(d.text)
		switch d.kind {
		case advice:
			// Only our own prose is wrapped, so that no other text starts a line.
			line = strings.Join(text.Wrap(line, width-len(indent)), "\n"+indent)
		case addresses:
			line = strings.ReplaceAll(line, "`", "")
		case usersText:
			line = strings.Join(safeLines(d.text), "\n"+indent+"| ")
		case ownProse, link:
		}
		fmt.Fprintf(t, "     %-10s %s\n", d.label+":", line)
	}
}
