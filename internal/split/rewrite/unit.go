package rewrite

import (
	"fmt"
	"path"
	"slices"

	"github.com/plangate/plangate/internal/split/graph"
)

// Unit stands for a wrapper that gives a root module its backend, its inputs and some of its files.
// The graph's root is then the wrapped module, read with the generated files in it. Write divides
// that module, and leaves the wrapper's own configuration to its caller.
type Unit struct {
	// Dir is the wrapper's folder, which does not count as another caller of the module.
	Dir string
	// Generated names the files in the root module that the wrapper writes.
	Generated []string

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

// inputLink has the new module take the old one's outputs as variables.
type inputLink struct{ *writer }

func (l inputLink) read(output string, _, mayBeNull bool) arrival {
	u := l.root.Unit
	i := slices.IndexFunc(u.Inputs, func(input UnitInput) bool { return input.Output == output })
	if i < 0 {
		i = len(u.Inputs)
		variable := l.rootNames.claimVariable(l.Root, output)
		u.Inputs = append(u.Inputs, UnitInput{Variable: variable, Output: output, MayBeMissing: mayBeNull})
	}
	return arrival{plain: "var." + u.Inputs[i].Variable}
}

// losesSets holds because inputs arrive as JSON.
func (inputLink) losesSets() bool { return true }

func (l inputLink) write() error {
	u := l.root.Unit
	for _, side := range sides {
		u.Halves[side] = UnitHalf{Module: l.rootOf(side), Generated: map[string][]byte{}}
	}
	for _, input := range u.Inputs {
		block := fmt.Sprintf("variable %q {\ndescription = \"The output %s of the cluster's unit.\"\ntype = any\n",
			input.Variable, input.Output)
		if input.MayBeMissing {
			block += "default = null\n"
		}
		l.appendTo(half{l.Root, graph.New}, block+"}", "variables.tf", "vars.tf")
	}
	return nil
}
