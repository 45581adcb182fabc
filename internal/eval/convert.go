package eval

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// convertTo is Terraform's type conversion.
func convertTo(value cty.Value, target cty.Type) (cty.Value, error) {
	return convert.Convert(asCollection(value, target), target)
}

// conversion makes a function such as toset.
func conversion(target cty.Type) function.Function {
	standard := stdlib.MakeToFunc(target)
	return define(1, func(args []cty.Value) (cty.Value, error) {
		return standard.Call(append([]cty.Value{asCollection(args[0], target)}, args[1:]...))
	})
}

// asCollection prepares a tuple or an object whose elements have one type. cty
// would otherwise compare the types of every pair of elements to find that out.
func asCollection(value cty.Value, target cty.Type) cty.Value {
	kind := value.Type()
	toSequence := kind.IsTupleType() && (target.IsListType() || target.IsSetType())
	toMap := kind.IsObjectType() && target.IsMapType()
	if (!toSequence && !toMap) || !value.IsKnown() || value.IsNull() {
		return value
	}
	elements := value.AsValueSlice()
	if len(elements) == 0 || elements[0].Type().HasDynamicTypes() {
		return value
	}
	for _, element := range elements {
		if !element.Type().Equals(elements[0].Type()) {
			return value
		}
	}
	if toMap {
		return cty.MapVal(value.AsValueMap())
	}
	return cty.ListVal(elements)
}
