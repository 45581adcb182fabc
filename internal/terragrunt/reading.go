package terragrunt

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/tree"
)

// reading is one evaluation of one unit, or of one stack.
type reading struct {
	*Reader
	evaluator *eval.Evaluator
	fetch     Fetch
	// unit is the unit's folder.
	unit   string
	runner runner

	// files is the checkout with the mounts, which are the copies that a stack or a download would make.
	files  *tree.Tree
	mounts []tree.Mount
	// placed holds, by folder, the block of the stack that generates it.
	placed map[string]stackBlock
	// configs holds the results of read_terragrunt_config, and stackFiles the stacks' files, by path.
	configs    map[string]model.Expr
	stackFiles map[string]*file
	// paths leads from a file's name in a range back to its path.
	paths map[string]string

	reads    []string
	includes []Include
	unread   []model.Unread
	notices  []string
	// err is the first error in a file that a function read.
	err error
}

// runner is what a reading assumes of the machine that runs Terragrunt. Each assumes what those before it do.
type runner int

const (
	// anyRunner may have further files, and any environment.
	anyRunner runner = iota
	withoutFiles
	withoutVariables
)

func (r *Reader) newReading(unit string, fetch Fetch) *reading {
	return &reading{
		Reader:     r,
		evaluator:  eval.ForWrapper(r.ctx, &r.shared),
		fetch:      fetch,
		unit:       unit,
		files:      r.checkout.Tree,
		placed:     map[string]stackBlock{},
		configs:    map[string]model.Expr{},
		stackFiles: map[string]*file{},
		paths:      map[string]string{},
	}
}

func (r *reading) fail(err error) { r.err = cmp.Or(r.err, err) }

// mount copies a folder, of the checkout if the tree is nil, to another.
func (r *reading) mount(from *tree.Tree, dir, to string) {
	if from == nil {
		dir = r.original(dir)
	}
	r.setMounts(append(slices.Clip(r.mounts), tree.Mount{Tree: from, From: dir, To: to}))
}

func (r *reading) setMounts(mounts []tree.Mount) {
	r.mounts = mounts
	r.files = r.checkout.With(tree.Overlay{Dir: ".", Mounts: mounts})
}

// original returns the path in the checkout of a file that a stack copies. Any other path stays as it is.
func (r *reading) original(name string) string {
	for _, mount := range slices.Backward(r.mounts) {
		rest, isInside := tree.Within(mount.To, name)
		if from := path.Join(mount.From, rest); isInside && mount.Tree == nil && r.checkout.Has(from) {
			return from
		}
	}
	return name
}

// position returns a line of a file as findings show it.
func (r *reading) position(name string, line int) finding.Position {
	return r.checkout.Position(r.original(name), line)
}

// place returns where a term is written, by a path in the checkout.
func (r *reading) place(t *eval.Term) finding.Position {
	written := t.Range()
	if name, ok := r.paths[written.Filename]; ok {
		return finding.Position{File: name, Line: written.Start.Line}
	}
	return finding.Position{File: r.original(configIn(r.files, r.unit))}
}

// shown returns where a term is written, as findings show it.
func (r *reading) shown(t *eval.Term) finding.Position {
	place := r.place(t)
	return r.position(place.File, place.Line)
}

// open notes that the unit depends on a file, and returns its original and that one's name in findings.
func (r *reading) open(name string) (original, shown string) {
	original = r.original(name)
	shown = r.checkout.Show(original)
	r.paths[shown] = original
	r.noteRead(name)
	return original, shown
}

func (r *reading) parse(name string) (model.Object, error) {
	original, shown := r.open(name)
	return once(&r.bodies, original, func() (model.Object, error) {
		content, err := r.files.ReadFile(name)
		if err != nil {
			return nil, source.ErrorAt(finding.Position{File: shown}, err)
		}
		body, err := source.ParseFile(shown, content)
		if invalid, ok := errors.AsType[*source.Error](err); ok {
			invalid.Cause = strings.Replace(invalid.Cause, "terraform validate", "terragrunt hcl validate", 1)
		}
		return body, err
	})
}

// absolute spells a path of the tree as Terragrunt's functions do.
func (r *reading) absolute(name string) string {
	return path.Join(filepath.ToSlash(r.checkout.Top), name)
}

// locate returns the path in the tree that a known string names from a folder.
func (r *reading) locate(from string, name *eval.Term) (string, bool) {
	text, ok := name.Text()
	if !ok {
		return "", false
	}
	return r.pathFrom(from, text)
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
// It reports whether the file is there.
func (r *reading) noteRead(name string) (exists bool) {
	original := r.original(name)
	r.reads = append(r.reads, original)
	resolved, _, err := r.checkout.Resolve(original)
	if err == nil && resolved != original {
		r.reads = append(r.reads, resolved)
	}
	return err == nil || (len(r.mounts) > 0 && r.files.Has(name))
}

// seesOnlyTheUnit reports whether the tree is no more than the unit's own folder.
func (r *reading) seesOnlyTheUnit() bool { return !r.checkout.IsWorkTree && r.unit == "." }
