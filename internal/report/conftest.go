package report

import (
	"bufio"
	"encoding/json"
	"runtime"
	"slices"
	"strconv"
	"strings"

	junit "github.com/jstemmer/go-junit-report/formatter"
	gotest "github.com/jstemmer/go-junit-report/parser"
	"github.com/open-policy-agent/conftest/output"

	"github.com/plangate/plangate/internal/finding"
)

// convert gives results conftest's shape. conftest's writers escape nothing, so
// a format passes the function that makes text safe for it; JSON needs none.
func convert(results []finding.Result, escape func(string) string) output.CheckResults {
	converted := make(output.CheckResults, len(results))
	for i, result := range results {
		c := output.CheckResult{FileName: result.Name, Namespace: result.Namespace, Successes: result.Successes}
		if escape != nil {
			c.FileName = escape(title(result))
		}
		lists := map[finding.Level]*[]output.Result{
			finding.Fail: &c.Failures, finding.Warn: &c.Warnings, finding.Waived: &c.Exceptions, finding.Skipped: &c.Skipped,
		}
		for _, f := range result.Findings {
			r := output.Result{Message: headline(f), Metadata: metadata(f, result)}
			if escape != nil {
				r.Message = escape(explained(f))
			}
			if f.Position != (finding.Position{}) {
				r.Location = &output.Location{File: f.Position.File}
				if f.Position.Line != 0 {
					r.Location.Line = json.Number(strconv.Itoa(f.Position.Line))
				}
			}
			*lists[f.Level] = append(*lists[f.Level], r)
		}
		converted[i] = c
	}
	return converted
}

func metadata(f finding.Finding, result finding.Result) map[string]any {
	all := map[string]any{}
	for key, value := range f.Metadata {
		all[key] = value
	}
	if len(f.Notes) > 0 {
		all["notes"] = f.Notes
	}
	if !f.Builtin {
		return all
	}
	all["rule"], all["address"], all["impact"], all["fix"], all["help"] = f.Rule, f.Address, f.Impact, f.Fix, f.Rule.Page()
	all["chain"], all["workloads"] = append([]string{}, f.Chain...), append([]string{}, f.Workloads...)
	if result.Part > 0 {
		all["plan"] = result.Part
	}
	return all
}

// writeJSON adds notices to conftest's shape.
func writeJSON(w *bufio.Writer, results []finding.Result, _ Options) error {
	type entry struct {
		output.CheckResult
		Notices []string `json:"notices,omitempty"`
	}
	entries := make([]entry, len(results))
	for i, c := range convert(results, nil) {
		if c.FileName == "-" {
			c.FileName = ""
		}
		entries[i] = entry{c, results[i].Notices}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "\t")
	return encoder.Encode(entries)
}

func oneLine(s string) string { return strings.Join(safeLines(s), " | ") }

func writeTAP(w *bufio.Writer, results []finding.Result, _ Options) error {
	// A bare # would start a directive, and "# TODO" excuses a failure.
	escape := strings.NewReplacer(`\#`, `\\\#`, "#", `\#`)
	return output.NewTAP(w).Output(convert(results, func(s string) string { return escape.Replace(oneLine(s)) }))
}

func writeAzure(w *bufio.Writer, results []finding.Result, _ Options) error {
	return output.NewAzureDevOps(w).Output(convert(results, func(s string) string { return strings.ReplaceAll(oneLine(s), "%", "%AZP25") }))
}

// writeTable leaves out the details, which would make the table too wide to read.
func writeTable(w *bufio.Writer, results []finding.Result, _ Options) error {
	brief := slices.Clone(results)
	for i := range brief {
		brief[i].Findings = nil
		for _, f := range results[i].Findings {
			brief[i].Findings = append(brief[i].Findings, finding.Finding{Level: f.Level, Message: headline(f)})
		}
	}
	return output.NewTable(w).Output(convert(brief, oneLine))
}

// writeJUnit gives conftest's report with the suites in a stable order.
func writeJUnit(w *bufio.Writer, results []finding.Result, options Options) error {
	var suites []gotest.Package
	for _, c := range convert(results, func(s string) string { return strings.Join(safeLines(s), "\n") }) {
		name := "conftest." + c.Namespace
		i := slices.IndexFunc(suites, func(p gotest.Package) bool { return p.Name == name })
		add := func(outcome gotest.Result, messages []output.Result) {
			for _, r := range messages {
				if i < 0 {
					i, suites = len(suites), append(suites, gotest.Package{Name: name})
				}
				test := &gotest.Test{Name: c.FileName, Result: outcome, Output: strings.Split(r.Message, "\n")}
				if r.Message != "" && !options.JUnitHideMessage {
					test.Name += " - " + test.Output[0]
				}
				suites[i].Tests = append(suites[i].Tests, test)
			}
		}
		add(gotest.FAIL, slices.Concat(c.Warnings, c.Failures))
		add(gotest.SKIP, c.Skipped)
		add(gotest.PASS, make([]output.Result, c.Successes))
	}
	return junit.JUnitReportXML(&gotest.Report{Packages: suites}, false, runtime.Version(), w)
}
