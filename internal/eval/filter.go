package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/model"
)

// filter is a loop by which each unit finds its own entry in a shared document:
//
//	[for unit in local.fleet : unit if unit.name == local.name]
//
// The document is indexed once, and the loop is given only the entries that match.
type filter struct {
	loop *hclsyntax.ForExpr
	// property is of the element alone, and wanted is the same in every turn.
	property, wanted hclsyntax.Expression
}

type indexID struct {
	filter     *filter
	collection collectionID
}

// index lists the keys of the elements that have each property. It is nil if one has no text for that.
type index map[string][]cty.Value

// filterOf returns nil for any other loop.
func filterOf(loop *hclsyntax.ForExpr) *filter {
	test, ok := loop.CondExpr.(*hclsyntax.BinaryOpExpr)
	if !ok || test.Op != hclsyntax.OpEqual {
		return nil
	}
	isOfLoop := func(t hcl.Traversal) bool { return t.RootName() == loop.KeyVar || t.RootName() == loop.ValVar }
	for _, f := range []filter{{loop, test.LHS, test.RHS}, {loop, test.RHS, test.LHS}} {
		property, isReference := f.property.(*hclsyntax.ScopeTraversalExpr)
		hasLoop := model.Contains[*hclsyntax.ForExpr](f.wanted)
		if isReference && isOfLoop(property.Traversal) && !hasLoop && !slices.ContainsFunc(f.wanted.Variables(), isOfLoop) {
			return &f
		}
	}
	return nil
}

// narrowed leaves out of a shared collection the elements that the filter would.
func (s *Shared) narrowed(collection cty.Value, f *filter, ctx *hcl.EvalContext) cty.Value {
	if f == nil || !isCollection(collection) {
		return collection
	}
	isObject := collection.Type().IsObjectType()
	// In a shorter list, the elements would have other indexes.
	if _, isShared := s.sizeOf(collection); !isShared || (!isObject && f.loop.KeyVar != "") {
		return collection
	}
	wanted, diagnostics := f.wanted.Value(ctx)
	keys := s.indexes.Get(indexID{f, identityOf(collection)}, func() index { return f.index(collection) })
	if diagnostics.HasErrors() || !isText(wanted) || keys == nil {
		return collection
	}
	members := map[string]cty.Value{}
	var elements []cty.Value
	for _, key := range keys[wanted.AsString()] {
		if isObject {
			members[key.AsString()] = collection.GetAttr(key.AsString())
		} else {
			elements = append(elements, collection.Index(key))
		}
	}
	if isObject {
		return cty.ObjectVal(members)
	}
	return cty.TupleVal(elements)
}

func (f *filter) index(collection cty.Value) index {
	keys := index{}
	for key, element := range collection.Elements() {
		turn := &hcl.EvalContext{Variables: map[string]cty.Value{f.loop.KeyVar: key, f.loop.ValVar: element}}
		property, diagnostics := f.property.Value(turn)
		if diagnostics.HasErrors() || !isText(property) {
			return nil
		}
		keys[property.AsString()] = append(keys[property.AsString()], key)
	}
	return keys
}

func isText(value cty.Value) bool { return isPresent(value) && value.Type() == cty.String }
