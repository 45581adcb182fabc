package gate

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// Archive returns a Subject's Source for a folder in a .tar.gz. In a large archive,
// open may be called more than once.
func (g *Gate) Archive(open func() (io.Reader, error), dir string) func() (Source, error) {
	return sync.OnceValues(func() (Source, error) {
		inner := path.Clean("./" + strings.ReplaceAll(dir, `\`, "/"))
		tree, err := tree.OpenArchive(open, inner)
		if err != nil {
			return Source{}, err
		}
		return Source{Reader: source.NewReader(tree, g.Settings.Catalog()), Dir: inner, Archive: tree}, nil
	})
}

func (g *Gate) checkSource(ctx context.Context, subject Subject) ([]finding.Result, error) {
	found, err := g.inspectEnvironments(ctx, subject)
	switch {
	case err == nil:
		return g.judge(ctx, subject, found)
	case subject.Provisional && ctx.Err() == nil:
		return g.unread(subject, err)
	}
	return nil, err
}

// inspectSource returns each reading of the source.
func (g *Gate) inspectSource(
	ctx context.Context, subject Subject, fetched map[source.Remote]string,
) ([]inspection, error) {
	place, err := subject.Source()
	if err != nil {
		return nil, err
	}
	layouts, err := place.layouts(g.fetchForUnits(ctx))
	if err != nil {
		return nil, err
	}
	var all []inspection
	for _, l := range layouts {
		l.options.Fetched = fetched
		readings, err := g.inspectLayout(ctx, subject, l)
		if err != nil {
			return nil, err
		}
		all = append(all, readings...)
	}
	return all, nil
}

// inspectLayout returns Terraform's reading and, where it differs, OpenTofu's.
func (g *Gate) inspectLayout(ctx context.Context, subject Subject, l layout) ([]inspection, error) {
	var readings []inspection
	for _, openTofu := range []bool{false, true} {
		l.options.OpenTofu = openTofu
		reading, err := l.reader.Read(ctx, l.dir, l.options)
		if !openTofu && reading.SawTofu && errors.Is(err, source.ErrNoFiles) {
			continue
		}
		if err != nil {
			return nil, err
		}
		in := l.begin(reading)
		in.root = reading.Root
		in.openTofu = openTofu
		in.facts, err = g.trace(ctx, subject, reading.Root, false)
		if err == nil && subject.Provisional {
			in.certain, err = g.trace(ctx, subject, reading.Root, true)
		}
		err = cmp.Or(err, reading.Unkept())
		readings = append(readings, in)
		if err != nil || !reading.SawTofu {
			return readings, err
		}
	}
	return readings, nil
}

// unread reports source that could not be had as a finding, so that it can be waived.
func (g *Gate) unread(subject Subject, cause error) ([]finding.Result, error) {
	unreadable := finding.Finding{
		Rule:       rules.Untraced,
		Level:      finding.Fail,
		Builtin:    true,
		Unreadable: true,
		Address:    "configuration",
		Message:    "the configuration could not be read: " + text.Cause(cause),
		Impact:     "Nothing was checked before the plan.",
		Fix: "Correct the cause and start a new run. " +
			"If this workspace never has a configuration archive, ask the gate's operator for a waiver.",
	}
	findings := g.level([]finding.Finding{unreadable}, func(finding.Finding) bool { return false })
	result := finding.Result{Name: subject.Name, Namespace: finding.BuiltinNamespace, Findings: findings}
	g.settle(&result, subject)
	return []finding.Result{result}, nil
}
