// Package gate joins the stages of a check: read, trace, judge, apply settings.
// The CLI, the run task and the audit are thin callers of it.
//
// A check ends in results or in an error that names the cause, never in both.
package gate

import (
	"context"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/source/download"
	"github.com/plangate/plangate/internal/trace"
)

// Gate is the operator's configuration. It is safe for concurrent use.
type Gate struct {
	// Policies is nil without users' Rego.
	Policies *custom.Policies
	// OwnRulesElsewhere is set in a gate without Policies if users have Rego all the same:
	// another process holds it, or it could not be loaded.
	OwnRulesElsewhere bool
	Settings          *settings.Settings
	// IgnoresAdvisory is set in an audit, which counts what would be blocked.
	IgnoresAdvisory bool
	// Downloads is nil unless the user allows modules to be fetched.
	Downloads *download.Cache
}

// inspection is one plan, or one reading of source, ready to be judged.
type inspection struct {
	root  *model.Root
	facts *trace.Facts
	// certain leaves out what a plan might contradict. It is set only for a
	// provisional check.
	certain *trace.Facts
	input   ast.Value
	notices []string
	// openTofu is set when .tofu files are part of the source.
	openTofu bool
}

// Check returns the built-in rules' result, then one for each user's namespace.
// A file with several plans gives those for each.
func (g *Gate) Check(ctx context.Context, subject Subject) ([]finding.Result, error) {
	results, err := g.check(ctx, subject)
	if err != nil && ctx.Err() == nil {
		return g.Unchecked(subject, err)
	}
	for i := range results {
		results[i].Workspace = subject.Run.Workspace
	}
	return results, err
}

func (g *Gate) check(ctx context.Context, subject Subject) (results []finding.Result, err error) {
	defer guard(&err)
	if subject.Other != nil {
		return g.checkOther(ctx, subject)
	}
	if subject.Plan == nil {
		return g.checkSource(ctx, subject)
	}
	plans, err := g.inspectPlans(ctx, subject, false)
	if err != nil {
		return nil, err
	}
	for i, in := range plans {
		found, err := g.judgePlan(ctx, subject, in)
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

// Facts returns what the rules see of each plan in the subject, or of each
// reading of its source that some environment makes different.
func (g *Gate) Facts(ctx context.Context, subject Subject) (facts []*trace.Facts, err error) {
	defer guard(&err)
	var all []inspection
	if subject.Plan == nil {
		var found *variant
		found, err = g.inspectEnvironments(ctx, subject)
		if err == nil {
			all = found.readings
		}
	} else {
		all, err = g.inspectPlans(ctx, subject, false)
	}
	for _, in := range all {
		facts = append(facts, in.facts)
	}
	return facts, err
}

func (g *Gate) trace(ctx context.Context, subject Subject, root *model.Root, certainOnly bool) (*trace.Facts, error) {
	root.Workspace = subject.Run.TerraformWorkspace
	facts, err := trace.Trace(ctx, root, trace.Options{Catalog: g.Settings.Catalog(), CertainOnly: certainOnly})
	if err != nil {
		return nil, err
	}
	// Only a run of HCP Terraform has a stage.
	facts.Uploaded = subject.Run.Stage != ""
	facts.Speculative = subject.Run.Speculative
	return facts, nil
}
