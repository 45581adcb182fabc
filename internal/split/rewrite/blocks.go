package rewrite

import (
	"cmp"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/tree"
)

// filterBlocks leaves in each half's files only what that side has.
func (w *writer) filterBlocks() error {
	for _, h := range w.halves() {
		f := filter{writer: w, half: h, declared: map[hclsyntax.Node]*graph.Node{}, providers: w.providersOf(h)}
		for _, n := range h.Nodes {
			for _, declaration := range n.Declarations {
				f.declared[declaration.Node] = n
			}
		}
		for _, file := range h.Files {
			f.editor = w.edit(h, file)
			if h.Divided {
				kept := f.editor.Filter(nil, f.keepBlock)
				f.editor.isEmpty = kept == 0
			}
		}
		for _, n := range h.Nodes {
			if n.On(h.side) {
				w.adjust(h, n)
			}
		}
	}
	return nil
}

// filter works on one file of a half.
type filter struct {
	*writer
	half      half
	editor    *editor
	declared  map[hclsyntax.Node]*graph.Node
	providers providerUse
}

// keepBlock reports whether a top-level block remains. Like the other keep methods, it
// also filters what is inside.
func (f filter) keepBlock(item hclsyntax.Node) bool {
	block, _ := item.(*hclsyntax.Block)
	n := f.declared[item]
	switch {
	case n != nil && n.On(f.half.side):
		f.editor.Filter(block, func(inner hclsyntax.Node) bool { return f.keepArgument(n, inner) })
		return true
	case n != nil:
		return false
	case block != nil && block.Type == "locals" && len(block.Body.Attributes) > 0:
		return f.editor.Filter(block, func(local hclsyntax.Node) bool { return f.declared[local].On(f.half.side) }) > 0
	case block != nil && block.Type == "terraform":
		return f.editor.Filter(block, f.keepInTerraformBlock) > 0 || f.keepsEmpty(block)
	}
	return f.half.side == graph.Old
}

// keepsEmpty leaves a block in the old root that was empty to begin with.
func (f filter) keepsEmpty(block *hclsyntax.Block) bool {
	return f.half.side == graph.Old && len(block.Body.Attributes)+len(block.Body.Blocks) == 0
}

func (f filter) keepArgument(n *graph.Node, item hclsyntax.Node) bool {
	attribute, _ := item.(*hclsyntax.Attribute)
	switch {
	case f.declared[item] != nil:
		return f.declared[item].On(f.half.side)
	case attribute == nil:
		return true
	case attribute.Name == "depends_on":
		return f.filterList(attribute.Expr, func(element hcl.Expression) bool { return f.hasDependency(n, element) })
	case attribute.Name == "providers" && n.Kind == graph.Call:
		return f.filterPassed(n, attribute)
	}
	return true
}

// hasDependency reports whether this side has what an element of depends_on names.
func (f filter) hasDependency(n *graph.Node, element hcl.Expression) bool {
	return !slices.ContainsFunc(n.References, func(r *graph.Reference) bool {
		return r.SubjectRange.Overlaps(element.Range()) && !r.On(f.half.side)
	})
}

// filterList removes the elements that are not kept, and returns false if that empties the list.
func (f filter) filterList(list hcl.Expression, keep func(hcl.Expression) bool) bool {
	elements, _ := hcl.ExprList(list)
	var ranges []hcl.Range
	for _, element := range elements {
		ranges = append(ranges, element.Range())
	}
	kept := f.editor.FilterElements(list.Range(), ranges, func(i int) bool { return keep(elements[i]) })
	return kept > 0 || len(elements) == 0
}

// filterPassed drops the providers that this side no longer has, or its half of the module no longer uses.
func (f filter) filterPassed(call *graph.Node, attribute *hclsyntax.Attribute) bool {
	entries, _ := hcl.ExprMap(attribute.Expr)
	var ranges []hcl.Range
	for _, entry := range entries {
		ranges = append(ranges, hcl.RangeBetween(entry.Key.Range(), entry.Value.Range()))
	}
	keep := func(i int) bool {
		inner := call.Child.Provider(source.ProviderRef(entries[i].Key))
		outer := call.Module.Provider(source.ProviderRef(entries[i].Value))
		return inner == nil || outer == nil || (inner.On(f.half.side) && outer.On(f.half.side))
	}
	kept := f.editor.FilterElements(attribute.Expr.Range(), ranges, keep)
	return kept > 0 || len(entries) == 0
}

// keepInTerraformBlock decides on the content of a terraform block.
func (f filter) keepInTerraformBlock(item hclsyntax.Node) bool {
	block, _ := item.(*hclsyntax.Block)
	switch {
	case block != nil && block.Type == "required_providers":
		return f.editor.Filter(block, f.keepRequirement) > 0 || f.keepsEmpty(block)
	case block != nil && block.Type == "provider_meta" && len(block.Labels) == 1:
		return f.providers.needs(f.half.ProviderType(block.Labels[0]))
	}
	return true
}

func (f filter) keepRequirement(item hclsyntax.Node) bool {
	requirement, ok := item.(*hclsyntax.Attribute)
	if !ok {
		return true
	}
	if aliases := hcledit.ObjectItem(requirement.Expr, "configuration_aliases"); aliases != nil {
		f.filterList(aliases, func(alias hcl.Expression) bool {
			provider := f.half.Provider(source.ProviderRef(alias))
			return provider == nil || provider.On(f.half.side)
		})
	}
	return f.providers.needs(f.half.ProviderType(requirement.Name))
}

// adjust changes the arguments of a node that depend on where it stands.
func (w *writer) adjust(h half, n *graph.Node) {
	if n.Kind == graph.Call && n.Child.Local {
		w.adjustSource(h, n)
	}
	if h.side == graph.Old {
		return
	}
	w.pin(h, n)
	for _, r := range n.References {
		if w.backend.oldWorkspace != "" && r.IsWorkspace() {
			w.edit(h, r.File).Replace(r.SubjectRange, w.backend.oldWorkspace)
		}
	}
}

// adjustSource leaves a source as it is written wherever that still leads to the module.
func (w *writer) adjustSource(h half, call *graph.Node) {
	// A folder that is not there, such as a submodule's, stays where it would be.
	before := cmp.Or(call.Child.Dir, path.Join(h.Dir, call.Child.Source()))
	child := cmp.Or(w.dirs[half{call.Child, h.side}], before)
	isUnmoved := w.dirs[h] == h.Dir && child == before
	if isUnmoved || path.Join(w.dirs[h], call.Child.Source()) == child {
		return
	}
	relative := tree.Relative(w.dirs[h], child)
	if tree.Holds(w.dirs[h], child) {
		relative = "./" + relative
	}
	written, file := call.Argument("source")
	w.edit(h, file).Replace(written.Expr.Range(), hcledit.Quote(relative))
}

// pin gives a release the version in Options.Pins. It does not replace an expression,
// or edit a module that the new root calls in place and so shares with others.
func (w *writer) pin(h half, n *graph.Node) {
	version := w.options.Pins[n.Address()]
	written := n.ConstantArgument("version")
	isEditable := w.dirs[h] != h.Dir && (written != "" || !n.Has("version"))
	if version != "" && (isEditable || written == version) {
		w.edit(h, n.Declarations[0].File).Set(n.Block(), "version", hcledit.Quote(version))
		w.Pinned = append(w.Pinned, n.Address())
	}
}
