package gate

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
)

// variant is a root module's source under one set of variable values.
type variant struct {
	readings []inspection
	findings []finding.Finding
}

func (v *variant) has(f finding.Finding) bool { return slices.ContainsFunc(v.findings, sameCause(f)) }

// deployment is an environment, and what the rules find in it.
type deployment struct {
	repo.Environment
	*variant
}

// variants checks one root module under different values. Most var files change nothing
// that the tracer reads, and those cost nothing.
type variants struct {
	gate    *Gate
	subject Subject
	place   Source
	// distinct holds the variants whose facts differ. The first has no var file.
	distinct []*variant
}

// inspectEnvironments returns the readings of a subject's source that are deployed, and what the rules find in them.
func (g *Gate) inspectEnvironments(ctx context.Context, subject Subject) (*variant, error) {
	place, err := subject.Source()
	if err != nil {
		return nil, err
	}
	v := &variants{gate: g, subject: subject, place: place}
	if _, err := v.read(ctx, nil); err != nil {
		return nil, err
	}
	return v.acrossEnvironments(ctx)
}

func (v *variants) defaults() *variant { return v.distinct[0] }

// under returns the variant with some var files, which the user's own flags follow.
func (v *variants) under(ctx context.Context, values []source.Values) (*variant, error) {
	matters := func(file source.Values) bool {
		return slices.ContainsFunc(v.defaults().readings, func(in inspection) bool {
			return file.SetsAny(in.root.VariablesRead)
		})
	}
	if !slices.ContainsFunc(values, matters) {
		return v.defaults(), nil
	}
	return v.read(ctx, values)
}

func (v *variants) read(ctx context.Context, values []source.Values) (*variant, error) {
	place := v.place
	place.Values = slices.Concat(values, place.Values)
	subject := v.subject
	subject.Source = func() (Source, error) { return place, nil }
	readings, err := v.gate.inspectFetching(ctx, subject)
	if err != nil {
		return nil, err
	}
	sameFacts := func(a, b inspection) bool { return reflect.DeepEqual(a.facts, b.facts) }
	for _, known := range v.distinct {
		if slices.EqualFunc(known.readings, readings, sameFacts) {
			return known, nil
		}
	}
	found, err := variantOf(ctx, readings...)
	v.distinct = append(v.distinct, found)
	return found, err
}

// environments lists those to check. There are none where flags have chosen the values,
// and none need be looked for where they could change nothing and there is nothing to report.
func (v *variants) environments() ([]repo.Environment, error) {
	defaults := v.defaults()
	readsVariables := slices.ContainsFunc(defaults.readings, func(in inspection) bool {
		return len(in.root.VariablesRead) > 0
	})
	isModule := defaults.readings[0].root.Reusable
	if v.place.Root == nil || v.place.HasVarFile || isModule || (!readsVariables && len(defaults.findings) == 0) {
		return nil, nil
	}
	all, err := v.place.Root.Environments()
	isSelected := func(e repo.Environment) bool { return e.Name == v.subject.Run.TerraformWorkspace }
	if slices.ContainsFunc(all, isSelected) {
		all = slices.DeleteFunc(all, func(e repo.Environment) bool { return !isSelected(e) && !e.IsLayer })
	}
	return all, err
}

// deployments checks each environment by itself, and also over the layers if there are any.
func (v *variants) deployments(ctx context.Context) ([]deployment, error) {
	environments, err := v.environments()
	if err != nil {
		return nil, err
	}
	layers := layersOf(slices.DeleteFunc(slices.Clone(environments), isUnknown))
	var all []deployment
	for _, environment := range environments {
		stacks := [][]source.Values{environment.Values}
		if len(layers) > 0 && !environment.IsLayer {
			stacks = append(stacks, slices.Concat(layers, environment.Values))
		}
		for _, values := range stacks {
			environment.Values = values
			found, err := v.under(ctx, values)
			if err != nil {
				return nil, fmt.Errorf("%w (in the environment %s)", err, text.Line(environment.Name))
			}
			all = append(all, deployment{environment, found})
		}
	}
	return all, nil
}

// layersOf returns the values that lie under those of every other environment.
func layersOf(environments []repo.Environment) []source.Values {
	var layers []source.Values
	for _, environment := range environments {
		if environment.IsLayer {
			layers = append(layers, environment.Values...)
		}
	}
	return layers
}

func isUnknown(environment repo.Environment) bool {
	return slices.ContainsFunc(environment.Values, source.Values.IsUnknown)
}

// acrossEnvironments joins the deployments' variants, and gives each finding its environments.
func (v *variants) acrossEnvironments(ctx context.Context) (*variant, error) {
	deployments, err := v.deployments(ctx)
	if err != nil || len(deployments) == 0 {
		return v.defaults(), err
	}
	all := &variant{}
	var candidates []finding.Finding
	for _, known := range v.distinct {
		if slices.ContainsFunc(deployments, func(d deployment) bool { return d.variant == known }) {
			all.readings = append(all.readings, known.readings...)
			candidates = union(candidates, known.findings, sameCause)
		}
	}
	last := &all.readings[len(all.readings)-1]
	last.notices = slices.Concat(last.notices, unreadFileNotices(deployments))
	for _, f := range candidates {
		merged, err := v.merge(ctx, f, deployments)
		if err != nil {
			return nil, err
		}
		all.findings = append(all.findings, merged)
	}
	more, err := v.withoutVarFile(ctx, deployments)
	all.findings = append(all.findings, more...)
	return all, err
}

func unreadFileNotices(deployments []deployment) []string {
	unread := withUnreadFiles(deployments)
	if len(unread) == 0 {
		return nil
	}
	var files []string
	for _, d := range unread {
		files = append(files, d.VarFiles[0])
	}
	return []string{"The variables of " + someOf(namesOf(unread)) + " are unknown, since a var file is encrypted, " +
		"is not UTF-8 or has a syntax error: " + someOf(slices.Compact(files)) + "."}
}

func withUnreadFiles(deployments []deployment) []deployment {
	return slices.DeleteFunc(slices.Clone(deployments), func(d deployment) bool { return !isUnknown(d.Environment) })
}

// merge makes one finding of a cause that several environments have.
func (v *variants) merge(ctx context.Context, f finding.Finding, deployments []deployment) (finding.Finding, error) {
	var having, lacking []deployment
	workloads := map[string]bool{}
	for _, d := range deployments {
		at := slices.IndexFunc(d.findings, sameCause(f))
		if at < 0 {
			lacking = append(lacking, d)
			continue
		}
		having = append(having, d)
		own := d.findings[at]
		if f.Advisory && !own.Advisory {
			f = own
		}
		for _, workload := range own.Workloads {
			workloads[workload] = true
		}
	}
	f.Workloads = slices.Sorted(maps.Keys(workloads))
	f.Environments = namesOf(having)
	if f.Level != finding.Fail || f.Advisory || len(lacking) == 0 {
		return f, nil
	}
	for _, d := range having {
		restsOnDefault, err := v.isOverridden(ctx, f, d, lacking)
		if err != nil || !restsOnDefault {
			return f, err
		}
	}
	return warning(f, "This rests on a default that "+someOf(namesOf(lacking))+" may override. "+
		"Var files can be combined, so only the check of a plan can tell."), nil
}

// isOverridden reports whether a failure rests on a default that another environment sets. It does if it
// goes away when that environment's files are laid under all that this one is given.
func (v *variants) isOverridden(
	ctx context.Context, f finding.Finding, d deployment, others []deployment,
) (bool, error) {
	tried := map[*variant]bool{}
	for _, other := range others {
		if tried[other.variant] {
			continue
		}
		tried[other.variant] = true
		layered, err := v.under(ctx, slices.Concat(other.Values, v.place.Root.LoadedValues(), d.Values))
		if err != nil {
			return false, err
		}
		// A hazard that this environment sets itself is not excused because another has no workloads.
		isComparable := v.defaults().has(f) || layered.hasAnyWorkload(f.Workloads)
		if isComparable && !layered.has(f) {
			return true, nil
		}
	}
	return false, nil
}

func (v *variant) hasAnyWorkload(workloads []string) bool {
	for _, in := range v.readings {
		for _, group := range in.facts.Groups {
			if slices.ContainsFunc(group.Workloads, func(w string) bool { return slices.Contains(workloads, w) }) {
				return true
			}
		}
	}
	return false
}

// withoutVarFile returns those failures of a plan with no -var-file that no environment
// has, and that still count.
func (v *variants) withoutVarFile(ctx context.Context, deployments []deployment) ([]finding.Finding, error) {
	unread := withUnreadFiles(deployments)
	var findings []finding.Finding
	for _, f := range v.defaults().findings {
		if f.Level != finding.Fail || slices.ContainsFunc(deployments, func(d deployment) bool { return d.has(f) }) {
			continue
		}
		restsOnDefault, err := v.isOverridden(ctx, f, deployment{}, deployments)
		switch {
		case err != nil:
			return nil, err
		case !restsOnDefault:
			f.Notes = append(slices.Clip(f.Notes),
				"This holds for a plan with no `-var-file`, through a tfvars file that Terraform loads by itself.")
			findings = append(findings, f)
		case len(unread) > 0:
			findings = append(findings,
				warning(f, "This rests on a default, and a var file of "+someOf(namesOf(unread))+" could not be read."))
		}
	}
	return findings, nil
}

func warning(f finding.Finding, note string) finding.Finding {
	f.Advisory = true
	f.Notes = append(slices.Clip(f.Notes), note)
	return f
}

func namesOf(deployments []deployment) []string {
	var names []string
	for _, d := range deployments {
		names = append(names, d.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
