package gate

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/fix"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// Fix drafts the fixes for a root module, on top of the given changes.
func (g *Gate) Fix(
	ctx context.Context, subject Subject, changes tree.Changes, options fix.Options,
) (fix.Result, error) {
	root, err := g.fixable(subject)
	if err != nil {
		return fix.Result{}, err
	}
	return root.fix(ctx, changes, options)
}

func (r fixable) fix(ctx context.Context, changes tree.Changes, options fix.Options) (result fix.Result, err error) {
	defer guard(&err)
	verdict, err := r.Check(ctx, changes)
	if err != nil {
		return result, err
	}
	options.Catalog = r.gate.Settings.Catalog()
	return fix.Run(ctx, r, verdict, changes, options)
}

// fixable is a root module as package fix sees it. It is judged by its source alone, with no flags.
type fixable struct {
	gate  *Gate
	run   Run
	place Source
	// offer is set when the fix is only drafted, for a finding's text.
	offer *offer
	// unchanged is nil, or what a check has already found in the root as it is.
	unchanged *variant
}

func (g *Gate) fixable(subject Subject) (fixable, error) {
	place, err := subject.Source()
	if err != nil {
		return fixable{}, err
	}
	root := fixable{gate: g, run: subject.Run, place: Source{Reader: place.Reader, Dir: place.Dir, Archive: place.Archive}}
	// The code serves every workspace, so a fix must be right for all.
	root.run.TerraformWorkspace = ""
	switch {
	case place.Origin != nil:
		root.place = sourceAt(*place.Origin)
	case place.Root != nil:
		root.place = sourceAt(*place.Root)
	case place.Archive == nil:
		return root, errors.New("the source is in no repository")
	}
	return root, nil
}

func sourceAt(root repo.Root) Source { return Source{Reader: root.Sources, Dir: root.Dir, Root: &root} }

func (r fixable) files() *tree.Tree {
	if r.place.Root == nil {
		return r.place.Archive
	}
	return r.place.Root.Tree
}

func (r fixable) Name() string {
	if r.place.Root == nil {
		return r.place.Dir
	}
	return r.place.Root.Name()
}

// after returns the root as it would be with the changes made.
func (r fixable) after(changes tree.Changes) fixable {
	switch {
	case len(changes) == 0:
	case r.place.Root == nil:
		r.place.Archive = r.place.Archive.After(changes)
		r.place.Reader = r.place.Reader.In(r.place.Archive)
	default:
		root := *r.place.Root
		root.Repository = root.After(changes)
		// The earlier reader has parsed all the files that stay as they are.
		root.Sources = r.place.Reader.In(root.Tree)
		r.place = sourceAt(root)
	}
	return r
}

func (r fixable) Check(ctx context.Context, changes tree.Changes) (fix.Verdict, error) {
	place := r.after(changes).place
	subject := Subject{Name: r.Name(), Run: r.run, Source: func() (Source, error) { return place, nil }}
	checked := r.unchanged
	if checked == nil || len(changes) > 0 {
		var err error
		checked, err = r.gate.inspectEnvironments(ctx, subject)
		if err != nil {
			return fix.Verdict{}, err
		}
	}
	result, err := r.gate.builtin(ctx, subject, checked)
	verdict := fix.Verdict{Findings: result.Findings}
	for _, in := range checked.readings {
		verdict.Facts = append(verdict.Facts, in.facts)
	}
	return verdict, err
}

func (r fixable) Read(ctx context.Context, changes tree.Changes) (fix.Source, error) {
	changed := r.after(changes)
	read := fix.Source{Files: changed.files(), Dir: r.place.Dir}
	stacks, err := changed.valuesByEnvironment()
	if err != nil {
		return read, err
	}
	read.Environments = len(stacks)
	for _, values := range stacks {
		place := changed.place
		place.Values = values
		deployments, err := r.readUnder(ctx, place)
		if err != nil {
			return read, err
		}
		read.Deployments = append(read.Deployments, deployments...)
	}
	return read, nil
}

// valuesByEnvironment returns each environment's values, over those of any layers. There is at least one.
func (r fixable) valuesByEnvironment() ([][]source.Values, error) {
	var environments []repo.Environment
	if r.place.Root != nil {
		var err error
		environments, err = r.place.Root.Environments()
		if err != nil {
			return nil, err
		}
	}
	layers := layersOf(environments)
	var stacks [][]source.Values
	for _, environment := range environments {
		if !environment.IsLayer {
			stacks = append(stacks, slices.Concat(layers, environment.Values))
		}
	}
	if len(stacks) == 0 {
		return [][]source.Values{layers}, nil
	}
	return stacks, nil
}

func (r fixable) readUnder(ctx context.Context, place Source) ([]*model.Root, error) {
	layouts, err := place.layouts(r.gate.fetchForUnits(ctx))
	if err != nil {
		return nil, err
	}
	var roots []*model.Root
	for _, l := range layouts {
		// OpenTofu reads every file that Terraform does, unless it has a twin, which cannot be edited.
		l.options.OpenTofu = true
		reading, err := l.reader.Read(ctx, l.dir, l.options)
		if err != nil {
			return nil, err
		}
		roots = append(roots, reading.Root)
	}
	return roots, nil
}

func (r fixable) Sharing(ctx context.Context, file string) ([]fix.Root, error) {
	isOwn := path.Dir(file) == r.place.Dir
	switch {
	case isOwn && r.offer != nil && r.offer.isAlone:
		return nil, nil
	case r.place.Root == nil:
		return nil, errors.New("an archive does not show them")
	}
	roots, err := r.place.Root.RootsReading(file)
	if err != nil {
		return nil, err
	}
	unknown, err := r.place.Root.UnknownCallers()
	if err != nil {
		return nil, err
	}
	if len(unknown) > 0 && !isOwn && source.IsConfigFile(file) {
		return nil, errors.New(text.Span(unknown[0].Dir) + " calls a module whose source is not known")
	}
	if r.offer != nil && len(roots) > mostSharersOffered {
		r.offer.skipsSharers = true
		return nil, nil
	}
	var others []fix.Root
	for _, root := range roots {
		if root.Dir != r.place.Dir && !onlyLendsFiles(ctx, root) {
			others = append(others, fixable{gate: r.gate, place: sourceAt(root)})
		}
	}
	return others, nil
}

// onlyLendsFiles reports whether a folder deploys nothing, as one does whose files other roots link to.
func onlyLendsFiles(ctx context.Context, root repo.Root) bool {
	if root.Units.IsUnit(root.Dir) {
		return false
	}
	reading, err := root.Sources.Read(ctx, root.Dir, source.Options{OpenTofu: true})
	if err != nil || len(reading.Module.Calls) > 0 {
		return false
	}
	for resource := range reading.Module.Resources {
		if resource.Mode == addr.Managed {
			return false
		}
	}
	return true
}
