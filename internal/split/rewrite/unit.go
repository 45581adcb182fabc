package rewrite

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/tree"
)

// Unit stands for a wrapper that gives a root module its backend, its inputs and some of its files.
// The graph's root is then the wrapped module, read with the generated files in it. Write divides
// that module, and leaves the wrapper's own configuration to its caller.
type Unit struct {
	// Dir is the wrapper's folder, which does not count as another caller of the module.
	Dir string
	// NewDir is the folder of the wrapper that deploys the new module.
	NewDir string
	// Reads are the files that the wrapper's configuration reads.
	Reads []string
	// Generated names the files in the root module that the wrapper writes.
	Generated []string

	// Copied is set by Write, to the files of Dir that NewDir was given too.
	Copied []string
	// Halves is set by Write. For each graph.Side, it holds the module's folder and what is left of the
	// generated files.
	Halves [2]UnitHalf
	// Inputs is set by Write, to the variables that the new module was given for the old one's outputs.
	Inputs []UnitInput
}

// UnitHalf is what one side has of a wrapped module.
type UnitHalf struct {
	Module string
	// Generated is keyed by the file's name. A file of which nothing is left has no entry.
	Generated map[string][]byte
}

// UnitInput is a variable of the new module that must be given an output of the old one.
type UnitInput struct {
	Variable, Output string
	// MayBeMissing is set for an output that can be null, and then is not in the state.
	MayBeMissing bool
}

// takes records a generated file, and reports whether the file is one. The unit may be nil.
func (u *Unit) takes(h half, e *editor) bool {
	name := path.Base(e.Name)
	if u == nil || h.Call != nil || !slices.Contains(u.Generated, name) {
		return false
	}
	if !e.isEmpty {
		u.Halves[h.side].Generated[name] = e.Bytes()
	}
	return true
}

// inputLink has the new module take the old one's outputs as variables that hold JSON. Terraform would
// read the value of any other type as code, in which a password that has %{ or ${ is a template.
type inputLink struct{ *writer }

func (l inputLink) read(output string, _, mayBeNull bool) arrival {
	u := l.root.Unit
	i := slices.IndexFunc(u.Inputs, func(input UnitInput) bool { return input.Output == output })
	if i < 0 {
		i = len(u.Inputs)
		variable := l.rootNames.claimVariable(l.Root, output)
		u.Inputs = append(u.Inputs, UnitInput{Variable: variable, Output: output, MayBeMissing: mayBeNull})
	}
	return arrival{plain: "jsondecode(var." + u.Inputs[i].Variable + ")"}
}

// losesSets holds because inputs arrive as JSON.
func (inputLink) losesSets() bool { return true }

func (l inputLink) write() error {
	u := l.root.Unit
	for _, side := range sides {
		u.Halves[side] = UnitHalf{Module: l.rootOf(side), Generated: map[string][]byte{}}
	}
	for _, input := range u.Inputs {
		description := "The output " + input.Output + " of the cluster's unit, as JSON."
		block := fmt.Sprintf("variable %q {\ndescription = %q\ntype = string\n}", input.Variable, description)
		l.appendTo(half{l.Root, graph.New}, block, "variables.tf", "vars.tf")
	}
	return nil
}

// noteReaderOfUnit names a data source that may read an output which leaves a wrapped module.
// Which wrapper's state it reads is not worked out.
func (s readerSearch) noteReaderOfUnit(d dataSource) {
	var outputs []string
	for _, w := range s.writers {
		if w.root.Unit != nil {
			outputs = append(outputs, s.movedOf(w, d)...)
		}
	}
	if outputs = slices.Compact(slices.Sorted(slices.Values(outputs))); len(outputs) > 0 {
		s.Readers = append(s.Readers, Reader{Position: d.Position(), Address: d.Name, Outputs: outputs})
	}
}

// copyUnitFiles gives the new wrapper the files beside the old one that a run may need: those that
// its configuration reads, that Terraform loads unasked, or that the configuration or the module names.
func (w *writer) copyUnitFiles() error {
	u := w.root.Unit
	if u == nil {
		return nil
	}
	if w.hasFiles(u.NewDir) {
		return fmt.Errorf("%s already has files; rename it, so that the new unit can have that name", u.NewDir)
	}
	code, _ := w.repo.ReadFile(path.Join(u.Dir, unitFile))
	for _, e := range w.editors[half{w.Root, graph.New}] {
		code = slices.Concat(code, e.Bytes())
	}
	for _, name := range w.filesUnder(u.Dir) {
		inner := tree.Relative(u.Dir, name)
		first, _, _ := strings.Cut(inner, "/")
		to := path.Join(u.NewDir, inner)
		_, isWritten := w.Changes[to]
		isLoaded := inner == first && (source.IsLoadedVarFile(name) || slices.Contains(unitDotFiles, inner))
		isNamed := bytes.Contains(code, []byte(first)) && !strings.HasPrefix(first, ".")
		isCode := source.IsConfigFile(name) || path.Base(name) == unitFile
		if isWritten || isCode || (!isLoaded && !isNamed && !slices.Contains(u.Reads, name)) {
			continue
		}
		if err := w.copyOrMove(name, to, false); err != nil {
			return err
		}
		u.Copied = append(u.Copied, inner)
	}
	return nil
}

const unitFile = "terragrunt.hcl"

var unitDotFiles = []string{
	".terraform.lock.hcl", ".gitignore",
	".terraform-version", ".opentofu-version", ".terragrunt-version", ".tool-versions",
}

// LocationArgument names the argument of a backend that gets a suffix in the new root. It may be empty.
func LocationArgument(backend string) string {
	if backend == "local" {
		return "path"
	}
	return catalog.Backends()[backend].Location
}

// Relocated gives the expression of that argument its suffix.
func Relocated(backend, expr string) string {
	separator := cmp.Or(catalog.Backends()[backend].Separator, "-")
	return withEnding(expr, func(location string) string { return withSuffix(location, separator) })
}

// Beside turns the expression for a unit's folder into one for the new unit's.
func Beside(expr string) string {
	return withEnding(expr, func(dir string) string { return suffixName(strings.TrimSuffix(dir, "/")) })
}
