package gate

import (
	"context"
	"errors"
	"io"
	"iter"
	"path"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace"
)

// Roots yields the root module in a folder or, if recursive, every module in and
// below it that no other calls. A subject is valid only while the loop's body runs.
func (g *Gate) Roots(dir string, recursive bool, values []source.Values) iter.Seq2[Subject, error] {
	return func(yield func(Subject, error) bool) {
		tree, top, err := source.OpenDir(dir, dir)
		if err != nil {
			yield(Subject{Name: dir}, err)
			return
		}
		defer tree.Close()
		reader := source.NewReader(tree, g.Settings.Catalog())
		var targets []source.Target
		if !recursive {
			targets = append(targets, reader.Target(top))
		} else if targets, err = reader.Targets(top); err != nil {
			yield(Subject{Name: dir}, err)
		}
		for _, target := range targets {
			place := Source{Reader: reader, Target: target, Values: values}
			if !yield(Subject{Name: tree.Show(target.Dir), Source: func() (Source, error) { return place, nil }}, nil) {
				return
			}
		}
	}
}

// SourceIn returns a module's place in a tree, with a reader of its own.
func (g *Gate) SourceIn(tree *source.Tree, target source.Target) Source {
	return Source{Reader: source.NewReader(tree, g.Settings.Catalog()), Target: target}
}

// Archive returns a Subject's Source for a folder in a .tar.gz, which is opened
// at most once.
func (g *Gate) Archive(open func() (io.Reader, error), dir string) func() (Source, error) {
	return sync.OnceValues(func() (Source, error) {
		archive, err := open()
		if err != nil {
			return Source{}, err
		}
		tree, err := source.OpenArchive(archive)
		if err != nil {
			return Source{}, err
		}
		inner := path.Clean("./" + strings.ReplaceAll(dir, `\`, "/"))
		return g.SourceIn(tree, source.Target{Dir: inner}), nil
	})
}

func (g *Gate) checkSource(ctx context.Context, subject Subject) ([]finding.Result, error) {
	readings, err := g.inspectSource(ctx, subject)
	switch {
	case err == nil:
		return g.judge(ctx, subject, readings)
	case subject.Provisional && ctx.Err() == nil:
		return g.unread(subject, err)
	}
	return nil, err
}

// inspectSource returns Terraform's reading and, where it differs, OpenTofu's.
func (g *Gate) inspectSource(ctx context.Context, subject Subject) ([]inspection, error) {
	place, err := subject.Source()
	if err != nil {
		return nil, err
	}
	var readings []inspection
	for _, openTofu := range []bool{false, true} {
		reading, err := place.Reader.Read(ctx, place.Dir, source.Options{OpenTofu: openTofu, Values: place.Values})
		if !openTofu && reading.SawTofu && errors.Is(err, source.ErrNoFiles) {
			continue
		}
		if err != nil {
			return nil, err
		}
		var in inspection
		if reading.Reusable = place.Reusable; place.Reusable {
			in.notices = []string{"This is taken for a reusable module, whose caller configures its providers."}
		}
		options := trace.Options{Catalog: g.Settings.Catalog()}
		if in.facts, err = trace.Trace(ctx, reading.Root, options); err == nil && subject.Provisional {
			options.CertainOnly = true
			in.certain, err = trace.Trace(ctx, reading.Root, options)
		}
		if readings = append(readings, in); err != nil || !reading.SawTofu {
			return readings, err
		}
	}
	return readings, nil
}

// unread reports source that could not be had as a finding, so that it can be waived.
func (g *Gate) unread(subject Subject, cause error) ([]finding.Result, error) {
	findings := g.Settings.Level([]finding.Finding{{
		Rule: rules.Untraced, Level: finding.Fail, Builtin: true, Address: "configuration",
		Message: "the configuration could not be read: " + text.Span(cause.Error()),
		Impact:  "Nothing was checked before the plan.",
		Fix:     "Correct the cause and start a new run. If this workspace never has a configuration archive, ask the gate's operator for a waiver.",
	}})
	return []finding.Result{{Name: subject.Name, Namespace: finding.BuiltinNamespace, Findings: g.waive(findings, subject)}}, nil
}
