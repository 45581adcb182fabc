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

func (g *Gate) custom(ctx context.Context, subject Subject, in inspection) ([]finding.Result, error) {
	results, err := g.Policies.Check(ctx, custom.Subject{Name: subject.Name, Input: in.input, Context: sync.OnceValues(func() (ast.Value, error) {
		return regojson.From(struct {
			Run   Run          `json:"run"`
			Facts *trace.Facts `json:"facts,omitzero"`
		}{subject.Run, in.facts})
	})})
	for i := range results {
		// Before a plan, nothing that a user's rule finds is certain.
		findings := g.level(results[i].Findings, func(finding.Finding) bool { return subject.Provisional })
		results[i].Findings = g.waive(findings, subject)
	}
	return results, err
}
