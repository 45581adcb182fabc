// Package report writes results in each output format.
//
// Whatever came from a plan, a policy or a file name stays text: it cannot
// start a line, a workflow command, a tag or a terminal escape.
package report

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// Format is the name of an output format.
type Format string

// The formats that the CLI treats specially.
const (
	Text     Format = "stdout"
	Atlantis Format = "atlantis"
)

// Options adjust the output.
type Options struct {
	Color              bool
	SuppressExceptions bool
	// ShowSkipped adds the count of skipped tests to the summary.
	ShowSkipped bool
	// Trace puts the policies' trace before the findings.
	Trace            bool
	JUnitHideMessage bool
	GitHubHidePassed bool
	// FailOnWarn makes warnings block, in a format that carries the verdict.
	FailOnWarn bool
	// Unchecked is why some roots have no result.
	Unchecked error
	Version   string
	Help      []finding.Help
}

var writers = map[Format]func(*bufio.Writer, []finding.Result, Options) error{
	Text: writeText, Atlantis: writeAtlantis, "markdown": writeMarkdown, "sarif": writeSARIF, "github": writeGitHub,
	"json": writeJSON, "junit": writeJUnit, "tap": writeTAP, "table": writeTable, "azuredevops": writeAzure,
}

// Formats lists the formats' names.
func Formats() []string {
	var names []string
	for _, format := range slices.Sorted(maps.Keys(writers)) {
		names = append(names, string(format))
	}
	return names
}

// ParseFormat checks a format's name.
func ParseFormat(name string) (Format, error) {
	if writers[Format(name)] == nil {
		return "", fmt.Errorf("there is no output format %q; use one of %s", name, strings.Join(Formats(), ", "))
	}
	return Format(name), nil
}

// Write writes the results.
func Write(w io.Writer, format Format, results []finding.Result, options Options) error {
	out := bufio.NewWriter(w)
	if err := writers[format](out, results, options); err != nil {
		return err
	}
	return out.Flush()
}

// summary is conftest's last line.
func summary(results []finding.Result) string { return convert(results, nil).Totals().String() }

// title names a result's file, and the plan in it if it has several.
func title(result finding.Result) string {
	if result.Part == 0 {
		return result.Name
	}
	return result.Name + " (plan " + strconv.Itoa(result.Part) + ")"
}

// headline is the finding in one line; a user's message may have more.
func headline(f finding.Finding) string {
	if f.Builtin {
		return string(f.Rule) + ": " + f.Message
	}
	return f.Message
}

// detail is one labelled line under a finding's headline. Its text is prose with
// backtick spans.
type detail struct{ label, text string }

func details(f finding.Finding) []detail {
	const mostWorkloads = 10
	var all []detail
	add := func(label, text string) {
		if text != "" {
			all = append(all, detail{label, text})
		}
	}
	if f.Builtin && f.Position.File != "" {
		add("At", text.Span(f.Position.String()))
	}
	add("Chain", spans(f.Chain, " → "))
	if f.Level != finding.Waived {
		if more := len(f.Workloads) - mostWorkloads; more > 0 {
			add("Workloads", fmt.Sprintf("%s and %d more", spans(f.Workloads[:mostWorkloads], ", "), more))
		} else if len(f.Workloads) > 1 || len(f.Chain) == 0 {
			add("Workloads", spans(f.Workloads, ", "))
		}
		add("Risk", f.Impact)
		add("Fix", f.Fix)
	}
	for _, note := range f.Notes {
		add("Note", note)
	}
	return all
}

func spans(addresses []string, separator string) string {
	quoted := make([]string, len(addresses))
	for i, address := range addresses {
		quoted[i] = text.Span(address)
	}
	return strings.Join(quoted, separator)
}

// explained is the headline with its details, a line each.
func explained(f finding.Finding) string {
	lines := []string{headline(f)}
	for _, d := range details(f) {
		lines = append(lines, d.label+": "+d.text)
	}
	return strings.Join(lines, "\n")
}

// safeLines splits text into lines that hold no control characters.
func safeLines(s string) []string {
	lines := strings.Split(strings.ReplaceAll(strings.TrimRight(s, "\r\n"), "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = safeLine(line)
	}
	return lines
}

// CI runners find these commands anywhere in a line.
var inlineCommands = strings.NewReplacer("##[", `##\[`, "##vso[", `##vso\[`)

func safeLine(s string) string { return inlineCommands.Replace(text.Line(s)) }
