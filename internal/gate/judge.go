package gate

import (
	"context"
	"slices"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/rules"
)

// judge runs all the rules on the readings of one root module.
func (g *Gate) judge(ctx context.Context, subject Subject, readings []inspection) ([]finding.Result, error) {
	result, err := g.builtin(ctx, subject, readings)
	if err != nil || g.Policies == nil {
		return []finding.Result{result}, err
	}
	own, err := g.custom(ctx, subject, readings[0])
	return append([]finding.Result{result}, own...), err
}

func (g *Gate) builtin(ctx context.Context, subject Subject, readings []inspection) (finding.Result, error) {
	result := finding.Result{Name: subject.Name, Namespace: finding.BuiltinNamespace}
	var findings, certain []finding.Finding
	for i, in := range readings {
		found, err := rules.Judge(ctx, in.facts)
		if err != nil {
			return result, err
		}
		findings, result.Notices = union(findings, in.gaps.qualify(found)), in.notices
		if subject.Provisional {
			if found, err = rules.Judge(ctx, in.certain); err != nil {
				return result, err
			}
			// The plan will follow one reading, so only what holds in each is certain.
			certain = slices.DeleteFunc(found, func(f finding.Finding) bool { return i > 0 && !has(certain, f) })
		}
	}
	findings = g.level(findings, func(f finding.Finding) bool { return subject.Provisional && !has(certain, f) })
	fired := map[finding.Rule]bool{}
	for _, f := range findings {
		fired[f.Rule] = true
	}
	help, err := rules.Help()
	result.Successes, result.Findings = len(help)-len(fired), g.waive(findings, subject)
	finding.Sort(result.Findings)
	return result, err
}

func has(findings []finding.Finding, f finding.Finding) bool {
	return slices.ContainsFunc(findings, func(other finding.Finding) bool { return other.Rule == f.Rule && other.Address == f.Address })
}

func union(a, b []finding.Finding) []finding.Finding {
	return append(a, slices.DeleteFunc(b, func(f finding.Finding) bool { return has(a, f) })...)
}
