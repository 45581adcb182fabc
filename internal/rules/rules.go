// Package rules runs the built-in Rego rules over the tracer's facts.
//
// The rules have a compiler of their own and no store, so nothing in a user's
// Rego or data can reach them.
package rules

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/regojson"
	"github.com/plangate/plangate/internal/trace"
)

// Untraced is the rule for a verdict that hangs on something that could not be seen.
const Untraced finding.Rule = "untraced-connection"

// Evaluate returns the rules' findings at their default levels, in order.
func Evaluate(ctx context.Context, facts *trace.Facts) ([]finding.Finding, error) {
	help, err := Help()
	if err != nil {
		return nil, err
	}
	violations, err := violationsIn(ctx, facts)
	if err != nil {
		return nil, fmt.Errorf("built-in rules: %w", err)
	}
	return fold(violations, facts, help)
}

func violationsIn(ctx context.Context, facts *trace.Facts) ([]violation, error) {
	// The rules name only a group's first workload and its first targets, and there can be thousands.
	const mostTargets = 100
	brief := *facts
	brief.Groups = make([]*trace.Group, len(facts.Groups))
	for i, group := range facts.Groups {
		first := *group
		first.Workloads = group.Workloads[:1]
		first.Targets = group.Targets[:min(len(group.Targets), mostTargets)]
		brief.Groups[i] = &first
	}
	input, err := regojson.From(brief)
	if err != nil {
		return nil, err
	}
	query, err := compiled()
	if err != nil {
		return nil, err
	}
	results, err := query.Eval(ctx, rego.EvalParsedInput(input))
	if err != nil {
		return nil, err
	}
	if len(results) != 1 {
		return nil, fmt.Errorf("%d results instead of one", len(results))
	}
	var violations []violation
	encoded, err := json.Marshal(results[0].Expressions[0].Value)
	if err == nil {
		err = json.Unmarshal(encoded, &violations)
	}
	return violations, err
}
