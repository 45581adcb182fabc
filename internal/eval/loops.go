package eval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
)

// loop follows a for expression. It takes a known collection element by element,
// so that the condition and the keys rule out what they can.
func (env Env) loop(expr *hclsyntax.ForExpr, path addr.Path) []Origin {
	collection := env.Value(expr.CollExpr)
	if !isCollection(collection) || collection.LengthInt() > maxKeys {
		return env.foldedLoop(expr, path)
	}
	wanted, rest := loopPath(expr, path)
	var origins []Origin
	position := 0
	// Past an element that may or may not be kept, the positions of the others are not known.
	positionKnown := true
	for key, element := range collection.Elements() {
		inner := env.turn(expr, key, element)
		kept := inner.keeps(expr)
		if kept == Absent {
			continue
		}
		positionKnown = positionKnown && kept == Present
		place := addr.Every
		if expr.KeyExpr != nil {
			place = StepOf(inner.Value(expr.KeyExpr))
		} else if positionKnown {
			place = addr.IndexStep(position)
		}
		position++
		switch {
		case kept == Present && (wanted == addr.Every || wanted == place):
			origins = append(origins, inner.Origins(expr.ValExpr, rest)...)
		case wanted == addr.Every || wanted == place || place == addr.Every:
			origins = append(origins, maybe(inner.Origins(expr.ValExpr, rest), inner.loopVariable(expr))...)
		}
	}
	return origins
}

// foldedLoop takes all the elements at once, where they are unknown or many.
func (env Env) foldedLoop(expr *hclsyntax.ForExpr, path addr.Path) []Origin {
	wanted, rest := loopPath(expr, path)
	// Only a loop that keeps its keys lets a key select one element.
	written, isName := Unwrap(expr.KeyExpr).(*hclsyntax.ScopeTraversalExpr)
	keepsKeys := isName && written.Traversal.RootName() == expr.KeyVar
	key := cty.DynamicVal
	if keepsKeys && wanted != addr.Every {
		key = cty.StringVal(string(wanted))
	}
	inner := env.turn(expr, key, cty.DynamicVal)
	origins := inner.Origins(expr.ValExpr, rest)
	if expr.CondExpr != nil {
		return maybe(origins, inner.loopVariable(expr))
	}
	if wanted != addr.Every && !keepsKeys {
		return oneOf(origins, env.unsetVariable(expr.CollExpr))
	}
	return origins
}

// loopPath splits a path into a loop's result into the key or index that it asks
// for, and the path into each value that the loop makes.
func loopPath(expr *hclsyntax.ForExpr, path addr.Path) (wanted addr.Step, rest addr.Path) {
	wanted, rest = path.Head()
	if index, inner := elementPath(path); expr.KeyExpr == nil && index < 0 {
		return addr.Every, inner
	}
	if expr.Group {
		_, rest = elementPath(rest)
	}
	return wanted, rest
}

// turn returns the environment of one turn of a loop.
func (env Env) turn(expr *hclsyntax.ForExpr, key, element cty.Value) Env {
	inner := env.with(iterator{name: expr.ValVar, value: element, collection: expr.CollExpr, key: StepOf(key)})
	return inner.with(iterator{name: expr.KeyVar, value: key})
}

// keeps says whether this turn of a loop passes its condition.
func (env Env) keeps(expr *hclsyntax.ForExpr) Presence {
	if expr.CondExpr == nil {
		return Present
	}
	return switched(env.Value(expr.CondExpr)).presence(addr.Every)
}

// loopVariable names a root variable with no value on which this turn's condition or key rests.
func (env Env) loopVariable(expr *hclsyntax.ForExpr) string {
	return env.unsetVariable(expr.CondExpr, expr.KeyExpr)
}
