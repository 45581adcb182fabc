package gate

import (
	"context"
	"iter"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/finding"
)

// combination collects what --combine gives to users' policies.
type combination struct {
	documents map[string][]ast.Value
	run       Run
	locators  []locator
}

// CheckCombined checks each plan with the built-in rules, and gives users'
// policies all the subjects as one input.
func (g *Gate) CheckCombined(
	ctx context.Context, subjects iter.Seq2[Subject, error],
) (results []finding.Result, err error) {
	defer guard(&err)
	all := &combination{documents: map[string][]ast.Value{}}
	for subject, err := range subjects {
		var found []finding.Result
		if err == nil {
			found, err = g.combine(ctx, subject, all)
		}
		if err != nil {
			return nil, subject.Wrap(err)
		}
		results = append(results, found...)
	}
	if g.Policies == nil {
		return results, nil
	}
	input, err := g.Policies.Combine(all.documents)
	if err != nil {
		return nil, err
	}
	own, err := g.custom(ctx, Subject{Name: "Combined", Run: all.run}, inspection{input: input})
	locate(own, agreeing(all.locators))
	return append(results, own...), err
}

// combine adds the subject's documents, and returns the built-in rules' results.
func (g *Gate) combine(ctx context.Context, subject Subject, all *combination) ([]finding.Result, error) {
	all.run = subject.Run
	if subject.Other != nil {
		documents, err := g.documents(subject.Other)
		all.documents[subject.Name] = documents
		return nil, err
	}
	plans, err := g.inspectPlans(ctx, subject, true)
	if err != nil {
		return nil, err
	}
	var results []finding.Result
	for _, in := range plans {
		found, err := variantOf(ctx, in)
		if err != nil {
			return nil, err
		}
		result, err := g.builtin(ctx, subject, found)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
		all.documents[subject.Name] = append(all.documents[subject.Name], in.input)
		all.locators = append(all.locators, locatorOf(ctx, subject, in))
	}
	return results, nil
}
