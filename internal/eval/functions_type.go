package eval

import (
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// writtenType is the second argument of convert.
type writtenType struct {
	constraint cty.Type
	defaults   *typeexpr.Defaults
}

var writtenTypeCapsule = cty.Capsule("type", reflect.TypeFor[writtenType]())

// readTypeArgument turns the type in a call of convert into a constant, since its
// keywords would otherwise be taken for references.
func readTypeArgument(call *hclsyntax.FunctionCallExpr) {
	if functionName(call.Name) != "convert" || len(call.Args) != 2 {
		return
	}
	written := call.Args[1]
	// Defaults inside a type are evaluated at once and under no limit.
	if model.Contains[*hclsyntax.ForExpr](written) {
		return
	}
	constraint, defaults, diagnostics := typeexpr.TypeConstraintWithDefaults(written)
	if !diagnostics.HasErrors() {
		value := cty.CapsuleVal(writtenTypeCapsule, &writtenType{constraint, defaults})
		call.Args[1] = &hclsyntax.LiteralValueExpr{Val: value, SrcRange: written.Range()}
	}
}

func convertToType(args []cty.Value) (cty.Value, error) {
	if !args[1].Type().Equals(writtenTypeCapsule) {
		return cty.DynamicVal, nil
	}
	target := args[1].EncapsulatedValue().(*writtenType)
	value := args[0]
	if target.defaults != nil && !value.IsNull() {
		value = target.defaults.Apply(value)
	}
	return convertTo(value, target.constraint)
}

// converted follows convert, whose type can drop an attribute or fill one in.
func (env Env) converted(expr *hclsyntax.FunctionCallExpr, path addr.Path) []Origin {
	parts := Select(env.Value(expr), path)
	origins := env.Origins(expr.Args[0], path)
	isSet := func(o Origin) bool { return !o.Value.IsNull() }
	if len(parts) > 0 && slices.ContainsFunc(origins, isSet) {
		return origins
	}
	return literals(env.Value(expr), path)
}
