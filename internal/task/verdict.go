package task

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/report"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/runtask"
)

// kind is how findings of one level are shown.
type kind struct {
	finding     finding.Level
	overridden  bool
	willBlock   bool
	level       runtask.Level
	label, noun string
}

// kinds are in the order of their outcomes.
var kinds = []kind{
	{finding: finding.Fail, level: runtask.Error, label: "Failed", noun: "failure"},
	{finding: finding.Warn, willBlock: true, level: runtask.Warning, label: "Will block", noun: "advisory failure"},
	{finding: finding.Warn, level: runtask.Warning, label: "Warning", noun: "warning"},
	{finding: finding.Waived, overridden: true, level: runtask.Info, label: "Overridden", noun: "overridden finding"},
	{finding: finding.Waived, level: runtask.Info, label: "Waived", noun: "waived finding"},
}

// newVerdict names the rules in the message, which is all that an older Terraform
// Enterprise shows.
func newVerdict(s *settings.Settings, results []finding.Result, notices ...string) runtask.Verdict {
	var findings []finding.Finding
	report.Advise(results, true)
	for _, result := range results {
		findings = append(findings, result.Findings...)
		notices = append(notices, result.Notices...)
	}
	v := runtask.Verdict{Passed: finding.Count(results, finding.Fail) == 0, Record: newRecord(s, findings)}
	var counts []string
	for _, k := range kinds {
		outcomes := k.outcomes(findings)
		if len(outcomes) > 0 {
			v.Outcomes = append(v.Outcomes, outcomes...)
			counts = append(counts, k.summary(outcomes))
		}
	}
	sentences := []string{"No findings."}
	if len(counts) > 0 {
		sentences = []string{strings.Join(counts, ", ") + "."}
	}
	if i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Override != nil }); i >= 0 {
		sentences = append(sentences, findings[i].Override.Note()+".")
	}
	// An older Terraform Enterprise shows no outcomes, and so none of their advice.
	if i := slices.IndexFunc(results, hasFailure); i >= 0 && s.Contact != "" {
		sentences = append(sentences, report.HelpAdvice(s.Contact, results[i].Workspace))
	}
	if v.Record.Cause != "" {
		sentences = append(sentences, "But "+v.Record.Cause+".")
	}
	v.Message = strings.Join(append(sentences, notices...), " ")
	return v
}

func hasFailure(result finding.Result) bool {
	return slices.ContainsFunc(result.Findings, func(f finding.Finding) bool { return f.IsFailure() })
}

func (k kind) outcomes(findings []finding.Finding) []runtask.Outcome {
	var outcomes []runtask.Outcome
	for _, f := range findings {
		if f.Level == k.finding && (f.Override != nil) == k.overridden && f.WillBlock == k.willBlock {
			outcomes = append(outcomes, runtask.Outcome{
				ID:          string(f.Rule),
				Description: f.Message,
				Body:        report.Markdown(f),
				URL:         f.Page(),
				Label:       k.label,
				Level:       k.level,
				Address:     f.Address,
			})
		}
	}
	return outcomes
}

// summary gives "2 failures (rule-a, rule-b)".
func (k kind) summary(outcomes []runtask.Outcome) string {
	const maxRules = 200
	var rules []string
	for _, o := range outcomes {
		rules = append(rules, o.ID)
	}
	slices.Sort(rules)
	list := strings.Join(slices.Compact(rules), ", ")
	return fmt.Sprintf("%s (%s)", text.Count(len(outcomes), k.noun), text.Clip(list, maxRules))
}

func newRecord(s *settings.Settings, findings []finding.Finding) runtask.Record {
	record := runtask.Record{Settings: s.Digest()}
	usedLines := map[int]bool{}
	for _, f := range findings {
		usedLines[f.WaiverLine] = true
		record.WillBlock = record.WillBlock || f.WillBlock
		if f.Override != nil {
			record.Override = &runtask.Override{Owner: f.Override.Owner, Reason: f.Override.Reason, Until: f.Override.Until}
		}
		if f.Builtin && f.Rule == finding.Unchecked {
			record.Cause = f.Message
		}
	}
	for _, w := range s.Waivers {
		if usedLines[w.Line] {
			record.Waivers = append(record.Waivers, runtask.Waiver{
				Rule: string(w.Rule), Owner: w.Owner, Reason: w.Reason, Expires: string(w.Expires), Line: w.Line,
			})
		}
	}
	return record
}
