package terragrunt

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/tree"
)

// reading is one evaluation of one unit, under one set of assumptions.
type reading struct {
	*Reader
	evaluator eval.Standalone
	// unit is the unit's folder.
	unit string

	assumedFalse assumptions
	// conditions are the unknown ones that chose among code.
	conditions []condition
	// peeking is set while a branch is evaluated only to see what it holds.
	peeking bool

	// configs holds the results of read_terragrunt_config that are this reading's own.
	configs map[string]cty.Value
	// unshareable counts the results so far that could differ for another unit or reading.
	// A file that does not raise the count is evaluated once for all units.
	unshareable int
	// rendering holds the templates that are being rendered.
	rendering map[string]bool
	reads     []string
	includes  []string
	gaps      []Gap
	// err is the first error in a file that a function read.
	err error
}

func (r *Reader) newReading(evaluator eval.Standalone, unit string, assumedFalse assumptions) *reading {
	return &reading{
		Reader:       r,
		evaluator:    evaluator,
		unit:         unit,
		assumedFalse: assumedFalse,
		configs:      map[string]cty.Value{},
		rendering:    map[string]bool{},
	}
}

func (r *reading) fail(err error) {
	r.unshareable++
	r.err = cmp.Or(r.err, err)
}

// addGap takes a gap with a position in the tree, and records it as findings show it.
func (r *reading) addGap(gap Gap) {
	gap.Position = r.checkout.Position(gap.Position.File, gap.Position.Line)
	r.unshareable++
	r.gaps = append(r.gaps, gap)
}

// absolute spells a path of the tree as Terragrunt's functions do.
func (r *reading) absolute(name string) string {
	return path.Join(filepath.ToSlash(r.checkout.Top), name)
}

// locate returns the path in the tree that a known string names from a folder.
func (r *reading) locate(from string, value cty.Value) (string, bool) {
	name, ok := knownText(value)
	if !ok {
		return "", false
	}
	return r.pathFrom(from, name)
}

// pathFrom reports false for a path that leads out of the tree.
func (r *reading) pathFrom(from, name string) (string, bool) {
	if strings.HasPrefix(name, "~") {
		return "", false
	}
	if !filepath.IsAbs(name) {
		name = path.Join(r.absolute(from), name)
	}
	return tree.Below(r.checkout.Top, filepath.FromSlash(name))
}

// noteRead records that the unit depends on a file, and on its target if it is a link.
func (r *reading) noteRead(name string) {
	r.reads = append(r.reads, name)
	if resolved, _, err := r.checkout.Resolve(name); err == nil && resolved != name {
		r.reads = append(r.reads, resolved)
	}
}

// exists also notes that the unit depends on the answer.
func (r *reading) exists(name string) bool {
	r.noteRead(name)
	return r.checkout.Has(name)
}

// seesOnlyTheUnit reports whether the tree is no more than the unit's own folder.
func (r *reading) seesOnlyTheUnit() bool { return !r.checkout.IsWorkTree && r.unit == "." }
