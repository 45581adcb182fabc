package gate

import (
	"context"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/regojson"
	"github.com/plangate/plangate/internal/trace"
)

// policyContext is data.plangate.
type policyContext struct {
	Run   Run          `json:"run"`
	Facts *trace.Facts `json:"facts,omitzero"`
}

// custom runs users' policies, and applies the settings to what they find.
func (g *Gate) custom(ctx context.Context, subject Subject, in inspection) ([]finding.Result, error) {
	build := func() (ast.Value, error) { return regojson.From(policyContext{Run: subject.Run, Facts: in.facts}) }
	checked := custom.Subject{Name: subject.Name, Input: in.input, Context: sync.OnceValues(build)}
	results, err := g.Policies.Check(ctx, checked)
	locate(results, locatorOf(ctx, subject, in))
	for i := range results {
		// Before a plan, nothing that a user's rule finds is certain.
		results[i].Findings = g.level(results[i].Findings, func(finding.Finding) bool { return subject.Provisional })
		g.settle(&results[i], subject)
	}
	return results, err
}
