package model

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/internal/addr"
)

// Expr is an hclsyntax.Expression or one of the types in this file.
type Expr interface {
	Variables() []hcl.Traversal
}

// Object is a block's body, or an object in JSON syntax. A nested block is a
// List of Objects under the block's type.
type Object map[string]Expr

// Variables lists what the arguments refer to, in a stable order.
func (o Object) Variables() []hcl.Traversal {
	var all []hcl.Traversal
	for _, name := range slices.Sorted(maps.Keys(o)) {
		all = append(all, o[name].Variables()...)
	}
	return all
}

// List is a run of nested blocks, or an array in JSON syntax.
type List []Expr

// Variables lists what the elements refer to.
func (l List) Variables() []hcl.Traversal {
	var all []hcl.Traversal
	for _, element := range l {
		all = append(all, element.Variables()...)
	}
	return all
}

// At returns the arguments that a path of names leads to, through nested blocks.
func At(expr Expr, path addr.Path) []Expr {
	if len(path) == 0 && expr != nil {
		return []Expr{expr}
	}
	var found []Expr
	switch expr := expr.(type) {
	case Object:
		return At(expr[string(path[0])], path[1:])
	case List:
		for _, block := range expr {
			found = append(found, At(block, path)...)
		}
	}
	return found
}

// Dynamic is a dynamic block. It stands in a List for the blocks that it makes.
type Dynamic struct {
	Iterator string
	ForEach  Expr
	Content  Expr
}

// Variables lists what the block refers to, apart from its own iterator.
func (d *Dynamic) Variables() []hcl.Traversal {
	inner := slices.DeleteFunc(d.Content.Variables(), func(t hcl.Traversal) bool { return t.RootName() == d.Iterator })
	return slices.Concat(d.ForEach.Variables(), inner)
}

// References is an expression of which only the references are known. A plan gives
// every expression this way unless it is a plain constant.
type References []hcl.Traversal

// Variables lists the references.
func (r References) Variables() []hcl.Traversal { return r }

// JSON is a constant that is still encoded.
type JSON []byte

// Variables returns nothing: a constant has no references.
func (JSON) Variables() []hcl.Traversal { return nil }

// Decode returns the value, which is unknown if there is none.
func (j JSON) Decode() cty.Value {
	var value ctyjson.SimpleJSONValue
	if len(j) == 0 || value.UnmarshalJSON(j) != nil {
		return cty.DynamicVal
	}
	return value.Value
}

// Constant returns an expression that has the value.
func Constant(value cty.Value) Expr { return &hclsyntax.LiteralValueExpr{Val: value} }

// Fixed returns a Body or Output value that is already decoded.
func Fixed[T Expr](expr T) func() T { return func() T { return expr } }

// Contains reports whether the expression has a node of the type.
func Contains[T hclsyntax.Node](expr hclsyntax.Expression) (found bool) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		_, is := node.(T)
		found = found || is
		return nil
	})
	return found
}
