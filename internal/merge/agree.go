package merge

import (
	"bytes"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// agrees reports whether the plan could have been made from the written expression.
func (m *merger) agrees(planned, written model.Expr) bool {
	switch planned := planned.(type) {
	case model.JSON:
		return written != nil && m.sameConstant(planned, written)
	case model.References:
		if len(planned) == 0 && len(static(written)) > 0 {
			// The plan writes an empty block like an expression that it cannot show.
			return true
		}
		if written == nil || !maps.Equal(subjects(planned), subjects(written)) {
			return false
		}
		// With no references, only a function keeps the plan from showing a constant.
		return len(planned) > 0 || callsFunction(written)
	case model.List:
		blocks := static(written)
		return slices.EqualFunc(planned, blocks, func(a model.Expr, b model.Object) bool { return m.agrees(a, b) })
	case model.Object:
		blocks := static(written)
		return len(blocks) == 1 && m.sameBlock(planned, blocks[0])
	}
	return written == nil
}

func (m *merger) sameBlock(planned, written model.Object) bool {
	for name, expr := range planned {
		if !m.agrees(expr, written[name]) {
			return false
		}
	}
	for name, expr := range written {
		_, isBlocks := expr.(model.List)
		onlyDynamic := isBlocks && len(static(expr)) == 0
		if planned[name] == nil && !onlyDynamic {
			return false
		}
	}
	return true
}

// static returns the blocks that a plan would show, which leaves out dynamic ones.
func static(expr model.Expr) []model.Object {
	if block, ok := expr.(model.Object); ok {
		return []model.Object{block}
	}
	list, _ := expr.(model.List)
	var blocks []model.Object
	for _, element := range list {
		blocks = append(blocks, static(element)...)
	}
	return blocks
}

func (m *merger) sameConstant(planned model.JSON, written model.Expr) bool {
	if len(written.Variables()) > 0 {
		return false
	}
	encoded, err := ctyjson.SimpleJSONValue{Value: m.constants.Value(written)}.MarshalJSON()
	if err == nil && model.JSON(encoded).Decode().RawEquals(planned.Decode()) {
		return true
	}
	// For JSON syntax, the plan gives a template as its text, and not as its value.
	_, isPlain := written.(*hclsyntax.LiteralValueExpr)
	return !isPlain && (bytes.Contains(planned, []byte("${")) || bytes.Contains(planned, []byte("%{")))
}

// subjects returns what an expression refers to, down to the variable, local,
// module or resource. Old plans say no more than that.
func subjects(expr model.Expr) map[string]bool {
	found := map[string]bool{}
	for _, traversal := range expr.Variables() {
		found[addr.ParseRef(traversal).Subject()] = true
	}
	return found
}

func callsFunction(expr model.Expr) bool {
	switch expr := expr.(type) {
	case model.Object:
		return slices.ContainsFunc(slices.Collect(maps.Values(expr)), callsFunction)
	case model.List:
		return slices.ContainsFunc(expr, callsFunction)
	case hclsyntax.Expression:
		return model.Contains[*hclsyntax.FunctionCallExpr](expr)
	}
	return false
}
