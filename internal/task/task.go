// Package task answers the run task's runs with the gate.
package task

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/report"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/runtask"
)

// Checker asks for the gate at each run, since its settings can change.
func Checker(current func() *gate.Gate) runtask.Checker {
	return func(ctx context.Context, run runtask.Run) (runtask.Verdict, error) {
		g := current()
		subject := gate.Subject{Name: "plan.json", Run: gate.Run{
			Workspace: run.Workspace, Organization: run.Organization, Stage: string(run.Stage), ID: run.RunID, Speculative: run.Speculative,
		}}
		var notices []string
		if run.Archive != nil {
			subject.Source = g.Archive(run.Archive, run.WorkingDirectory)
		}
		switch run.Stage {
		case runtask.PostApply:
			return runtask.Verdict{Passed: true, Message: "The apply has finished, so nothing is left to gate."}, nil
		case runtask.PrePlan:
			if subject.Name, subject.Provisional = path.Clean("./"+run.WorkingDirectory), true; run.Archive == nil {
				subject.Source = func() (gate.Source, error) { return gate.Source{}, errors.New("the run has no configuration archive") }
			}
		case runtask.PostPlan, runtask.PreApply:
			if run.Plan == nil {
				return runtask.Verdict{}, errors.New("the request has no plan_json_api_url")
			}
			var err error
			if subject.Plan, err = run.Plan(); err != nil {
				return runtask.Verdict{}, err
			}
			if run.Archive == nil {
				notices = []string{"The run has no configuration archive, so the plan alone was checked, without source."}
			}
		default:
			return runtask.Verdict{}, fmt.Errorf("this version does not know the stage %q", text.Clip(string(run.Stage), 40))
		}
		results, err := g.Check(ctx, subject)
		return verdict(results, notices), err
	}
}

// kinds are in the order of their outcomes.
var kinds = []struct {
	finding     finding.Level
	level       runtask.Level
	label, noun string
}{
	{finding.Fail, runtask.Error, "Failed", "failure"},
	{finding.Warn, runtask.Warning, "Warning", "warning"},
	{finding.Waived, runtask.Info, "Waived", "waived finding"},
}

// verdict names the rules in the message, which is all that an older Terraform
// Enterprise shows.
func verdict(results []finding.Result, notices []string) runtask.Verdict {
	v := runtask.Verdict{Passed: finding.Count(results, finding.Fail) == 0}
	var parts []string
	for _, kind := range kinds {
		var rules []string
		for _, result := range results {
			for _, f := range result.Findings {
				if f.Level == kind.finding {
					rules, v.Outcomes = append(rules, string(f.Rule)), append(v.Outcomes, outcome(f, kind.label, kind.level))
				}
			}
		}
		if count := len(rules); count > 0 {
			slices.Sort(rules)
			parts = append(parts, fmt.Sprintf("%s (%s)", text.Count(count, kind.noun), text.Clip(strings.Join(slices.Compact(rules), ", "), 200)))
		}
	}
	if len(parts) == 0 {
		parts = []string{"No findings"}
	}
	for _, result := range results {
		notices = append(notices, result.Notices...)
	}
	v.Message = strings.Join(append([]string{strings.Join(parts, ", ") + "."}, notices...), " ")
	return v
}

func outcome(f finding.Finding, label string, level runtask.Level) runtask.Outcome {
	o := runtask.Outcome{ID: string(f.Rule), Description: f.Message, Body: report.Markdown(f), Label: label, Level: level}
	if f.Builtin {
		o.URL = f.Rule.Page()
	}
	return o
}
