// Package report writes results in each output format.
//
// Whatever came from a plan, a policy or a file name stays text: it cannot
// start a line, a workflow command, a tag or a terminal escape.
package report

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/conftest/output"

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
	// Comment writes the text format for a pull request's comment.
	Comment bool
	// Signed ends the output with the name and version of what made it.
	Signed bool
	// InRepository, unless nil, turns a path into one from the top of the repository.
	InRepository func(path string) string
	// Unchecked is why some roots have no result.
	Unchecked error
	Version   string
	Help      []finding.Help
}

// writer is how one format is written.
type writer struct {
	write func(*bufio.Writer, []finding.Result, Options) error
	// isReadElsewhere is set if the output is shown away from the working directory.
	isReadElsewhere bool
	// isData is set if the output gives the workspace's name and the contact fields, and so needs no advice.
	isData bool
	// remark starts a line of free text, in a format that has no place for notices.
	remark string
}

var writers = map[Format]writer{
	Text:          {write: writeText},
	Atlantis:      {write: writeAtlantis, isReadElsewhere: true},
	"azuredevops": {write: writeAzure, isReadElsewhere: true, remark: "NOTE -"},
	"github":      {write: writeGitHub, isReadElsewhere: true},
	"json":        {write: writeJSON, isData: true},
	"junit":       {write: writeJUnit},
	"markdown":    {write: writeMarkdown, isReadElsewhere: true},
	"sarif":       {write: writeSARIF, isReadElsewhere: true},
	"table":       {write: writeTable, remark: "NOTE -"},
	"tap":         {write: writeTAP, remark: "#"},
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
	if _, ok := writers[Format(name)]; !ok {
		return "", fmt.Errorf("there is no output format %q; use one of %s", name, strings.Join(Formats(), ", "))
	}
	return Format(name), nil
}

// Write writes the results.
func Write(w io.Writer, format Format, results []finding.Result, options Options) error {
	chosen := writers[format]
	options.Comment = format == Atlantis || (format == Text && options.Comment)
	results = cloned(results)
	if options.InRepository != nil && (chosen.isReadElsewhere || options.Comment) {
		relocate(results, options.InRepository)
	}
	if !chosen.isData {
		Advise(results, options.Comment)
	}
	isText := format == Text || format == Atlantis
	if options.Signed && !isText && len(results) > 0 {
		last := &results[len(results)-1]
		last.Notices = append(slices.Clip(last.Notices), strings.TrimSpace(options.signature()))
	}
	out := bufio.NewWriter(w)
	if err := chosen.write(out, results, options); err != nil {
		return err
	}
	if options.Signed && chosen.remark != "" {
		for _, result := range results {
			for _, notice := range result.Notices {
				fmt.Fprintln(out, chosen.remark, safeLine(notice))
			}
		}
	}
	return out.Flush()
}

// cloned lets one format change its findings without changing the next format's.
func cloned(results []finding.Result) []finding.Result {
	results = slices.Clone(results)
	for i := range results {
		results[i].Findings = slices.Clone(results[i].Findings)
	}
	return results
}

func relocate(results []finding.Result, inRepository func(string) string) {
	for i := range results {
		result := &results[i]
		result.Name = inRepository(result.Name)
		for j := range result.Findings {
			if position := &result.Findings[j].Position; position.File != "" {
				position.File = inRepository(position.File)
			}
			edits := slices.Clone(result.Findings[j].Edits)
			for k := range edits {
				edits[k].File = inRepository(edits[k].File)
			}
			result.Findings[j].Edits = edits
		}
	}
}

// summary is conftest's last line.
func summary(results []finding.Result) string {
	counted := make(output.CheckResults, len(results))
	for i, result := range results {
		counted[i].Successes = result.Successes
		for _, f := range result.Findings {
			list := listFor(&counted[i], f.Level)
			*list = append(*list, output.Result{})
		}
	}
	return counted.Totals().String()
}

// title names a result's file, and the plan in it if it has several.
func title(result finding.Result) string {
	if result.Part == 0 {
		return result.Name
	}
	return result.Name + " (plan " + strconv.Itoa(result.Part) + ")"
}

// byLevel yields every failure, then every warning, and so on.
func byLevel(results []finding.Result) iter.Seq2[finding.Result, finding.Finding] {
	return func(yield func(finding.Result, finding.Finding) bool) {
		for _, level := range []finding.Level{finding.Fail, finding.Warn, finding.Waived, finding.Skipped} {
			for _, result := range results {
				for _, f := range result.Findings {
					if f.Level == level && !yield(result, f) {
						return
					}
				}
			}
		}
	}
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

func safeLine(s string) string {
	line := text.Line(s)
	if !strings.Contains(line, "##") {
		return line
	}
	return inlineCommands.Replace(line)
}
