package gate

import (
	"context"
	"slices"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/rules"
)

// judgePlan runs all the rules on one plan.
func (g *Gate) judgePlan(ctx context.Context, subject Subject, in inspection) ([]finding.Result, error) {
	found, err := variantOf(ctx, in)
	if err != nil {
		return nil, err
	}
	return g.judge(ctx, subject, found)
}

// variantOf runs the built-in rules on the readings of one root module.
func variantOf(ctx context.Context, readings ...inspection) (*variant, error) {
	all := &variant{readings: readings}
	for _, in := range readings {
		found, err := rules.Evaluate(ctx, in.facts)
		if err != nil {
			return nil, err
		}
		all.findings = union(all.findings, found, sameCause)
	}
	return all, nil
}

// judge applies the settings to what the built-in rules found, and runs the user's.
func (g *Gate) judge(ctx context.Context, subject Subject, checked *variant) ([]finding.Result, error) {
	result, err := g.builtin(ctx, subject, checked)
	if err != nil {
		return nil, err
	}
	g.offerFix(ctx, subject, checked, result.Findings)
	if g.Policies == nil {
		return []finding.Result{result}, nil
	}
	var own []finding.Result
	for _, in := range checked.readings {
		found, err := g.custom(ctx, subject, in)
		if err != nil {
			return nil, err
		}
		own = unionOfResults(own, found)
	}
	return append([]finding.Result{result}, own...), nil
}

func (g *Gate) builtin(ctx context.Context, subject Subject, checked *variant) (finding.Result, error) {
	result := finding.Result{Name: subject.Name, Namespace: finding.BuiltinNamespace}
	readings := checked.readings
	// The offer of a fix starts from the same findings.
	findings := slices.Clone(checked.findings)
	certain, err := certainFindings(ctx, subject, readings)
	if err != nil {
		return result, err
	}
	// A failure before the plan lists only the workloads that it is certain of.
	for i, f := range findings {
		if at := slices.IndexFunc(certain, sameCause(f)); at >= 0 {
			findings[i] = certain[at]
		}
	}
	findings = g.level(findings, func(f finding.Finding) bool {
		return subject.Provisional && !slices.ContainsFunc(certain, sameCause(f))
	})

	last := readings[len(readings)-1]
	result.Notices = last.notices
	if !slices.ContainsFunc(findings, isFailureOrUntraced) {
		result.Notices = append(slices.Clip(result.Notices), unreadNotices(last.facts)...)
	}
	help, err := rules.Help()
	if err != nil {
		return result, err
	}
	markHarmfulRuns(findings, help)
	result.Successes = g.countPassed(findings, help, last.facts.Planned)
	result.Findings = findings
	g.settle(&result, subject)
	finding.Sort(result.Findings)
	return result, nil
}

func markHarmfulRuns(findings []finding.Finding, help []finding.Help) {
	for i := range findings {
		f := &findings[i]
		f.OneRun = slices.ContainsFunc(help, func(h finding.Help) bool { return h.Rule == f.Rule && h.IsAboutOneRun() })
	}
}

func isFailureOrUntraced(f finding.Finding) bool {
	return f.Level == finding.Fail || f.Rule == rules.Untraced
}

// certainFindings returns what no plan could contradict. The plan will follow one
// reading, so a finding must hold in each.
func certainFindings(ctx context.Context, subject Subject, readings []inspection) ([]finding.Finding, error) {
	if !subject.Provisional {
		return nil, nil
	}
	var certain []finding.Finding
	for i, in := range readings {
		found, err := rules.Evaluate(ctx, in.certain)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			found = slices.DeleteFunc(found, func(f finding.Finding) bool { return !slices.ContainsFunc(certain, sameCause(f)) })
		}
		certain = found
	}
	return certain, nil
}

// countPassed counts the rules that ran and found nothing.
func (g *Gate) countPassed(findings []finding.Finding, help []finding.Help, planned bool) int {
	passed := 0
	for _, rule := range help {
		ran := !g.Settings.TurnsOff(rule) && (planned || !rule.NeedsPlan)
		fired := slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Rule == rule.Rule })
		if ran && !fired {
			passed++
		}
	}
	return passed
}

// matcher returns a test for the findings that repeat one.
type matcher func(finding.Finding) func(finding.Finding) bool

func sameCause(f finding.Finding) func(finding.Finding) bool {
	return func(other finding.Finding) bool { return other.Rule == f.Rule && other.Address == f.Address }
}

func sameMessage(f finding.Finding) func(finding.Finding) bool {
	return func(other finding.Finding) bool { return sameCause(f)(other) && other.Message == f.Message }
}

// union adds the findings of a further reading that the earlier ones did not give.
func union(earlier, more []finding.Finding, repeats matcher) []finding.Finding {
	isNew := func(f finding.Finding) bool { return !slices.ContainsFunc(earlier, repeats(f)) }
	all := slices.Clip(earlier)
	for _, f := range more {
		if isNew(f) {
			all = append(all, f)
		}
	}
	return all
}

// unionOfResults joins what users' rules found in two readings. Both list the same namespaces.
func unionOfResults(earlier, more []finding.Result) []finding.Result {
	if earlier == nil {
		return more
	}
	for i := range earlier {
		earlier[i].Findings = union(earlier[i].Findings, more[i].Findings, sameMessage)
		earlier[i].Successes = min(earlier[i].Successes, more[i].Successes)
	}
	return earlier
}
