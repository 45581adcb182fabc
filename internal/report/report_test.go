package report_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/report"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/text"
)

const hostile = "50%s `x` # TODO\n::forged::a\r::forged::b\n```\nforged ##vso[forged] ##[forged] \x1b[2J\x00\xff\u2028\u202e ]]><forged> [a](http://forged) *forged*"

func results(level finding.Level) []finding.Result {
	at := finding.Position{File: hostile, Line: 3}
	return []finding.Result{
		{Name: hostile, Namespace: "plangate", Successes: 1, Notices: []string{text.Span(hostile)}, Findings: []finding.Finding{{
			Rule: "same-state-cluster", Level: level, Builtin: true, Message: text.Span(hostile) + " is mixed", Address: hostile, Position: at,
			Chain: []string{hostile, hostile}, Workloads: []string{hostile, "b"}, Impact: "Bad.", Fix: "Split.", Notes: []string{text.Span(hostile)},
		}}},
		{Name: hostile, Workspace: hostile, Namespace: "main", Queries: []finding.Query{{Prints: []string{hostile}}}, Findings: []finding.Finding{
			{Rule: "main.deny", RegoName: "main.deny_x", Level: level, Message: hostile, Position: at, Title: hostile, Impact: hostile, Fix: hostile, Link: "https://example.com/a)b c"},
			{Rule: "main.warn", Level: finding.Waived, Message: "\n" + hostile},
		}},
	}
}

func write(t *testing.T, format report.Format, level finding.Level, options report.Options) string {
	t.Helper()
	var out strings.Builder
	options.Help, _ = rules.Help()
	if err := report.Write(&out, format, results(level), options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOthersTextCannotStartALineOrACommand(t *testing.T) {
	forged := regexp.MustCompile("(?m)^\\s*(::forged|forged|```)|##(vso)?\\[forged|[\x00\x1b\r\u2028\u202e]")
	outputs := map[string]string{}
	for _, format := range report.Formats() {
		if format != "json" && format != "sarif" && format != "markdown" {
			outputs[format] = write(t, report.Format(format), finding.Fail, report.Options{})
		}
	}
	var failure strings.Builder
	report.Error(&failure, report.Text, errors.New(hostile))
	outputs["error"] = failure.String()
	for format, output := range outputs {
		if found := forged.FindString(output); found != "" || !strings.Contains(output, "forged") {
			t.Errorf("%s has %q:\n%s", format, found, output)
		}
	}
	for format, want := range map[string]string{"github": ": 50%25s `x` # TODO%0A", "azuredevops": "50%AZP25s", "tap": `\# TODO`} {
		if !strings.Contains(outputs[format], want) {
			t.Errorf("%s lacks %q:\n%s", format, want, outputs[format])
		}
	}
	for decoder := xml.NewDecoder(strings.NewReader(outputs["junit"])); ; {
		token, err := decoder.Token()
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == "forged" || err != nil && !errors.Is(err, io.EOF) {
			t.Fatalf("junit: %v %v", token, err)
		} else if err != nil {
			break
		}
	}
}

func TestMarkdownKeepsOthersTextInCode(t *testing.T) {
	var page strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(write(t, "markdown", finding.Fail, report.Options{})), &page); err != nil {
		t.Fatal(err)
	}
	if outside := regexp.MustCompile(`(?s)<code>.*?</code>`).ReplaceAllString(page.String(), ""); strings.Contains(outside, "forged") || !strings.Contains(page.String(), "forged") {
		t.Error(outside)
	}
}

// sarifSchema takes the OASIS schema from go-sarif, which has it in an unexported
// string and validates only its own encoding of a log.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	dir, _ := exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(strings.Split(string(source), "`")[1]))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := errors.Join(err, compiler.AddResource("sarif.json", document)); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("sarif.json")
}

func TestSARIFIsValidAndCarriesHelpAndPositions(t *testing.T) {
	output := write(t, "sarif", finding.Fail, report.Options{})
	instance, _ := jsonschema.UnmarshalJSON(strings.NewReader(output))
	log, err := sarif.FromString(output)
	if err := errors.Join(err, sarifSchema(t).Validate(instance)); err != nil {
		t.Fatal(err)
	}
	run := log.Runs[0]
	first := run.Results[0]
	rule := run.Tool.Driver.Rules[first.RuleIndex]
	if *rule.ID != "same-state-cluster" || *rule.Help.Text == "" || *first.Locations[0].PhysicalLocation.Region.StartLine != 3 ||
		*run.Results[1].RuleID != "main.deny" || len(run.Results) != 2 || strings.Contains(*first.Message.Text+*run.Results[1].Message.Text, "a](http") {
		t.Error(output)
	}
}

func TestJSONKeepsTheTextAsItIs(t *testing.T) {
	var decoded []struct{ Failures []struct{ Msg string } }
	if err := json.Unmarshal([]byte(write(t, "json", finding.Fail, report.Options{})), &decoded); err != nil || decoded[1].Failures[0].Msg != strings.ToValidUTF8(hostile, "\ufffd") {
		t.Error(decoded, err)
	}
}

func TestColourIsOnlyOurOwn(t *testing.T) {
	if output := write(t, report.Text, finding.Warn, report.Options{Color: true}); !strings.Contains(output, "\x1b[33mWARN\x1b[0m") || strings.Contains(output, "\x1b[2J") {
		t.Errorf("%q", output)
	}
}

func TestAFindingListsTenWorkloadsAtMost(t *testing.T) {
	for workloads, want := range map[string]string{"a b": "`a`, `b`", "a b c d e f g h i j k l": "`j` and 2 more"} {
		if got := report.Markdown(finding.Finding{Message: "m", Chain: []string{"a"}, Workloads: strings.Fields(workloads)}); !strings.HasSuffix(got, want) {
			t.Error(got)
		}
	}
}

func TestAUsersRuleShowsWhatItDeclaresInEveryFormat(t *testing.T) {
	declared := []finding.Result{{Name: "plan.json", Namespace: "main", Findings: []finding.Finding{{
		Rule: "TAG-1", RegoName: "main.deny", Level: finding.Fail, Message: "no owner", Address: "a.b", Position: finding.Position{File: "tags.tf", Line: 7},
		Title: "Everything has an owner", Fix: "Add the tag", Link: "https://wiki.example/tags",
	}}}}
	for _, format := range report.Formats() {
		var out strings.Builder
		if err := report.Write(&out, report.Format(format), declared, report.Options{}); err != nil {
			t.Fatal(err)
		}
		want := []string{"TAG-1", "no owner", "tags.tf", "Everything has an owner", "Add the tag", "https://wiki.example/tags"}
		if format == "table" {
			want = want[:2]
		}
		for _, part := range want {
			if !strings.Contains(out.String(), part) {
				t.Errorf("%s lacks %q:\n%s", format, part, &out)
			}
		}
	}
}
