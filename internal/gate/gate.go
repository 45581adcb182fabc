// Package gate joins the stages of a check: read, trace, judge, apply settings.
// The CLI, the run task and the audit are thin callers of it.
//
// A check ends in results or in an error that names the cause, never in both.
package gate

import (
	"context"
	"fmt"
	"io"
	"iter"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/regojson"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/trace"
)

// Gate is the operator's configuration. It is safe for concurrent use.
type Gate struct {
	// Policies is nil without users' Rego.
	Policies *custom.Policies
	Settings *settings.Settings
}

// Run is what is known of the run under review. Policies see it as
// data.plangate.run.
type Run struct {
	Workspace    string `json:"workspace,omitempty"`
	Organization string `json:"organization,omitempty"`
	Stage        string `json:"stage,omitempty"`
	ID           string `json:"id,omitempty"`
	Speculative  bool   `json:"speculative,omitzero"`

	// Repository is the one that the change goes to, such as acme/infra.
	Repository string `json:"repository,omitempty"`
	// Branch holds the change, and BaseBranch is the one that it would merge into.
	Branch     string `json:"branch,omitempty"`
	BaseBranch string `json:"base_branch,omitempty"`
	// Commit is the commit's hash.
	Commit string `json:"commit,omitempty"`
	// Author opened the pull request, or started the run.
	Author string `json:"author,omitempty"`
	// TerraformWorkspace is the value of terraform.workspace. In Atlantis it
	// differs from Workspace, the name that waivers use.
	TerraformWorkspace string `json:"terraform_workspace,omitempty"`
}

// Subject is one plan file, one root module, or both.
type Subject struct {
	Name string
	Run  Run
	// Plan is nil for source alone.
	Plan io.Reader
	// Source is nil for a plan alone. It is called only if source can matter.
	Source func() (Source, error)
	// SourceGuessed is set when nobody said that the source is the plan's.
	SourceGuessed bool
	// Provisional is set before a plan whose variables cannot be seen. Nothing
	// that the plan might pass is then a failure.
	Provisional bool
}

// Blame puts the subject's name before an error.
func (s Subject) Blame(err error) error {
	switch s.Name {
	case "":
		return err
	case "-":
		return fmt.Errorf("standard input: %w", err)
	}
	return fmt.Errorf("%s: %w", s.Name, err)
}

// Source is a root module's place in a tree.
type Source struct {
	Reader *source.Reader
	source.Target
	Values []source.Values
}

// inspection is one plan, or one reading of source, ready to be judged.
type inspection struct {
	facts *trace.Facts
	// certain leaves out what a plan might contradict. It is set only for a
	// provisional check.
	certain *trace.Facts
	input   ast.Value
	notices []string
}

// Check returns the built-in rules' result, then one for each user's namespace.
// A file with several plans gives those for each.
func (g *Gate) Check(ctx context.Context, subject Subject) (results []finding.Result, err error) {
	defer guard(&err)
	rules.Prepare()
	if subject.Plan == nil {
		return g.checkSource(ctx, subject)
	}
	plans, err := g.inspectPlans(ctx, subject, false)
	if err != nil {
		return nil, err
	}
	for i, in := range plans {
		found, err := g.judge(ctx, subject, []inspection{in})
		if err != nil {
			return nil, err
		}
		for j := 0; j < len(found) && len(plans) > 1; j++ {
			found[j].Part = i + 1
		}
		results = append(results, found...)
	}
	return results, nil
}

// CheckCombined checks each subject with the built-in rules, and gives users'
// policies all the plans as one input.
func (g *Gate) CheckCombined(ctx context.Context, subjects iter.Seq2[Subject, error]) (results []finding.Result, err error) {
	defer guard(&err)
	rules.Prepare()
	files, combined := map[string][]ast.Value{}, Subject{Name: "Combined"}
	for subject, err := range subjects {
		var plans []inspection
		if err == nil {
			plans, err = g.inspectPlans(ctx, subject, true)
		}
		if err != nil {
			return nil, subject.Blame(err)
		}
		for _, in := range plans {
			result, err := g.builtin(ctx, subject, []inspection{in})
			if err != nil {
				return nil, err
			}
			results, files[subject.Name], combined.Run = append(results, result), append(files[subject.Name], in.input), subject.Run
		}
	}
	if g.Policies == nil {
		return results, nil
	}
	input, err := g.Policies.Combine(files)
	if err != nil {
		return nil, err
	}
	own, err := g.custom(ctx, combined, inspection{input: input})
	return append(results, own...), err
}

// Facts returns what the rules see of each plan in the subject, or of each
// reading of its source.
func (g *Gate) Facts(ctx context.Context, subject Subject) (facts []*trace.Facts, err error) {
	defer guard(&err)
	var all []inspection
	if subject.Plan == nil {
		all, err = g.inspectSource(ctx, subject)
	} else {
		all, err = g.inspectPlans(ctx, subject, false)
	}
	for _, in := range all {
		facts = append(facts, in.facts)
	}
	return facts, err
}

// guard turns a panic into an error. The panic's value is left out, since it
// can quote the input.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error (%T at %s); please report it", cause, panicSite())
	}
}

func panicSite() string {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(4, callers[:])])
	for {
		if frame, more := frames.Next(); !more || strings.Contains(frame.Function, "/plangate/") {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
}

// judge runs all the rules on the readings of one root module.
func (g *Gate) judge(ctx context.Context, subject Subject, readings []inspection) ([]finding.Result, error) {
	result, err := g.builtin(ctx, subject, readings)
	if err != nil || g.Policies == nil {
		return []finding.Result{result}, err
	}
	own, err := g.custom(ctx, subject, readings[0])
	return append([]finding.Result{result}, own...), err
}

const planDecides = "This rests on something that only the plan can show, so the check after the plan decides."

func (g *Gate) builtin(ctx context.Context, subject Subject, readings []inspection) (finding.Result, error) {
	result := finding.Result{Name: subject.Name, Namespace: finding.BuiltinNamespace}
	var findings, certain []finding.Finding
	for i, in := range readings {
		found, err := rules.Judge(ctx, in.facts)
		if err != nil {
			return result, err
		}
		findings, result.Notices = union(findings, found), in.notices
		if subject.Provisional {
			if found, err = rules.Judge(ctx, in.certain); err != nil {
				return result, err
			}
			// The plan will follow one reading, so only what holds in each is certain.
			certain = slices.DeleteFunc(found, func(f finding.Finding) bool { return i > 0 && !has(certain, f) })
		}
	}
	findings = g.Settings.Level(findings)
	fired := map[finding.Rule]bool{}
	for i := range findings {
		f := &findings[i]
		if fired[f.Rule] = true; subject.Provisional && f.Level == finding.Fail && !has(certain, *f) {
			f.Lower(planDecides)
		}
	}
	help, err := rules.Help()
	result.Successes, result.Findings = len(help)-len(fired), g.waive(findings, subject)
	finding.Sort(result.Findings)
	return result, err
}

func (g *Gate) custom(ctx context.Context, subject Subject, in inspection) ([]finding.Result, error) {
	results, err := g.Policies.Check(ctx, custom.Subject{Name: subject.Name, Input: in.input, Context: sync.OnceValues(func() (ast.Value, error) {
		return regojson.From(struct {
			Run   Run          `json:"run"`
			Facts *trace.Facts `json:"facts,omitzero"`
		}{subject.Run, in.facts})
	})})
	for i := range results {
		findings := g.Settings.Level(results[i].Findings)
		for j := range findings {
			if subject.Provisional && findings[j].Level == finding.Fail {
				findings[j].Lower(planDecides)
			}
		}
		results[i].Findings = g.waive(findings, subject)
	}
	return results, err
}

func (g *Gate) waive(findings []finding.Finding, subject Subject) []finding.Finding {
	return g.Settings.Waive(findings, settings.Scope{Workspace: subject.Run.Workspace, Planned: subject.Plan != nil || subject.Source == nil, Now: time.Now()})
}

func has(findings []finding.Finding, f finding.Finding) bool {
	return slices.ContainsFunc(findings, func(other finding.Finding) bool { return other.Rule == f.Rule && other.Address == f.Address })
}

func union(a, b []finding.Finding) []finding.Finding {
	return append(a, slices.DeleteFunc(b, func(f finding.Finding) bool { return has(a, f) })...)
}
