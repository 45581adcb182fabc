package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	junit "github.com/jstemmer/go-junit-report/formatter"
	gotest "github.com/jstemmer/go-junit-report/parser"
	"github.com/open-policy-agent/conftest/output"

	"github.com/plangate/plangate/internal/finding"
)

// convert gives results conftest's shape, with each message as the function gives it.
func convert(results []finding.Result, message func(finding.Finding) string) output.CheckResults {
	converted := make(output.CheckResults, len(results))
	for i, result := range results {
		c := output.CheckResult{FileName: result.Name, Namespace: result.Namespace, Successes: result.Successes}
		for _, f := range result.Findings {
			list := listFor(&c, f.Level)
			*list = append(*list, output.Result{Message: message(f), Location: location(f), Metadata: metadata(f, result)})
		}
		converted[i] = c
	}
	return converted
}

// escaped is convert for conftest's own writers, which escape nothing.
func escaped(
	results []finding.Result, message func(finding.Finding) string, escape func(string) string,
) output.CheckResults {
	converted := convert(results, func(f finding.Finding) string { return escape(message(f)) })
	for i, result := range results {
		converted[i].FileName = escape(title(result))
	}
	return converted
}

func listFor(c *output.CheckResult, level finding.Level) *[]output.Result {
	switch level {
	case finding.Warn:
		return &c.Warnings
	case finding.Waived:
		return &c.Exceptions
	case finding.Skipped:
		return &c.Skipped
	default:
		return &c.Failures
	}
}

func location(f finding.Finding) *output.Location {
	if f.Position == (finding.Position{}) {
		return nil
	}
	at := &output.Location{File: f.Position.File}
	if f.Position.Line != 0 {
		at.Line = json.Number(strconv.Itoa(f.Position.Line))
	}
	return at
}

// metadata keeps every key of a user's result, and adds only what the rule declares.
func metadata(f finding.Finding, result finding.Result) map[string]any {
	all := map[string]any{}
	for key, value := range map[string]string{"title": f.Title, "impact": f.Impact, "fix": f.Fix, "help": f.Page()} {
		if value != "" {
			all[key] = value
		}
	}
	if f.HasID() {
		all["rule"] = f.Rule
	}
	for key, value := range f.Metadata {
		all[key] = value
	}
	if len(f.Notes) > 0 {
		all["notes"] = f.Notes
	}
	if !f.Builtin {
		return all
	}
	all["address"] = f.Address
	all["chain"] = append([]string{}, f.Chain...)
	all["workloads"] = append([]string{}, f.Workloads...)
	if f.WillBlock {
		all["will_block"] = true
	}
	if len(f.Environments) > 0 {
		all["environments"] = f.Environments
	}
	if result.Part > 0 {
		all["plan"] = result.Part
	}
	return all
}

// writeJSON adds the workspace's name, the contact and the notices to conftest's shape.
func writeJSON(w *bufio.Writer, results []finding.Result, _ Options) error {
	type entry struct {
		output.CheckResult
		Workspace string   `json:"workspace,omitempty"`
		Contact   string   `json:"contact,omitempty"`
		Notices   []string `json:"notices,omitempty"`
	}
	// Programs compare a user's message, so it stays as the rule wrote it.
	message := func(f finding.Finding) string {
		if f.Builtin {
			return headline(f)
		}
		return f.Message
	}
	entries := make([]entry, len(results))
	for i, c := range convert(results, message) {
		if c.FileName == "-" {
			c.FileName = ""
		}
		result := results[i]
		entries[i] = entry{CheckResult: c, Workspace: result.Workspace, Contact: result.Contact, Notices: result.Notices}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "\t")
	return encoder.Encode(entries)
}

func oneLine(s string) string { return strings.Join(safeLines(s), " | ") }

func writeTAP(w *bufio.Writer, results []finding.Result, _ Options) error {
	// A bare # would start a directive, and "# TODO" excuses a failure.
	directives := strings.NewReplacer(`\#`, `\\\#`, "#", `\#`)
	escape := func(s string) string { return directives.Replace(oneLine(s)) }
	return output.NewTAP(w).Output(escaped(results, explained, escape))
}

func writeAzure(w *bufio.Writer, results []finding.Result, _ Options) error {
	escape := func(s string) string { return strings.ReplaceAll(oneLine(s), "%", "%AZP25") }
	return output.NewAzureDevOps(w).Output(escaped(results, explained, escape))
}

// writeTable has only the position of the details, since more would make the table too wide to read.
func writeTable(w *bufio.Writer, results []finding.Result, _ Options) error {
	placed := func(f finding.Finding) string {
		if f.Position.File == "" || f.Address == "" {
			return headline(f)
		}
		return headline(f) + " (" + f.Position.String() + ")"
	}
	if err := output.NewTable(w).Output(escaped(results, placed, oneLine)); err != nil {
		return err
	}
	for result, f := range byLevel(results) {
		if f.IsFailure() && result.Contact != "" {
			_, err := fmt.Fprintln(w, safeLine(HelpAdvice(result.Contact, "")))
			return err
		}
	}
	return nil
}

// writeJUnit gives conftest's report with the suites in a stable order.
func writeJUnit(w *bufio.Writer, results []finding.Result, options Options) error {
	var suites []gotest.Package
	escape := func(s string) string { return strings.Join(safeLines(s), "\n") }
	for _, c := range escaped(results, explained, escape) {
		tests := slices.Concat(
			junitTests(c, gotest.FAIL, slices.Concat(c.Warnings, c.Failures), options),
			junitTests(c, gotest.SKIP, c.Skipped, options),
			junitTests(c, gotest.PASS, make([]output.Result, c.Successes), options),
		)
		name := "conftest." + c.Namespace
		i := slices.IndexFunc(suites, func(suite gotest.Package) bool { return suite.Name == name })
		if i >= 0 {
			suites[i].Tests = append(suites[i].Tests, tests...)
		} else if len(tests) > 0 {
			suites = append(suites, gotest.Package{Name: name, Tests: tests})
		}
	}
	return junit.JUnitReportXML(&gotest.Report{Packages: suites}, false, runtime.Version(), w)
}

func junitTests(c output.CheckResult, outcome gotest.Result, results []output.Result, options Options) []*gotest.Test {
	var tests []*gotest.Test
	for _, r := range results {
		test := &gotest.Test{Name: c.FileName, Result: outcome, Output: strings.Split(r.Message, "\n")}
		if r.Message != "" && !options.JUnitHideMessage {
			test.Name += " - " + test.Output[0]
		}
		tests = append(tests, test)
	}
	return tests
}
