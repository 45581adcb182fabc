package eval

import (
	"slices"

	"github.com/hashicorp/go-cty-funcs/collection"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/plangate/plangate/internal/addr"
)

func collectionFunctions() map[string]function.Function {
	return map[string]function.Function{
		"alltrue":         define(1, decidedBy(cty.False)),
		"anytrue":         define(1, decidedBy(cty.True)),
		"chunklist":       stdlib.ChunklistFunc,
		"coalesce":        define(1, coalesce),
		"coalescelist":    stdlib.CoalesceListFunc,
		"compact":         stdlib.CompactFunc,
		"concat":          stdlib.ConcatFunc,
		"element":         stdlib.ElementFunc,
		"flatten":         stdlib.FlattenFunc,
		"keys":            stdlib.KeysFunc,
		"length":          define(1, length),
		"list":            define(0, list),
		"lookup":          define(2, lookup),
		"matchkeys":       define(3, whenKnown(matchKeys)),
		"merge":           stdlib.MergeFunc,
		"one":             define(1, one),
		"range":           stdlib.RangeFunc,
		"reverse":         stdlib.ReverseListFunc,
		"setintersection": stdlib.SetIntersectionFunc,
		"setsubtract":     stdlib.SetSubtractFunc,
		"setunion":        stdlib.SetUnionFunc,
		"slice":           stdlib.SliceFunc,
		"sort":            stdlib.SortFunc,
		"sum":             define(1, whenKnown(sum)),
		"transpose":       define(1, whenKnown(transpose)),
		"values":          stdlib.ValuesFunc,
		"zipmap":          stdlib.ZipmapFunc,
	}
}

// whenKnown gives an unknown result unless all of the arguments are known.
func whenKnown(call implementation) implementation {
	return func(args []cty.Value) (cty.Value, error) {
		if !cty.TupleVal(args).IsWhollyKnown() {
			return cty.DynamicVal, nil
		}
		return call(args)
	}
}

// list is how a list was written before Terraform 0.12.
func list(args []cty.Value) (cty.Value, error) { return cty.TupleVal(args), nil }

func length(args []cty.Value) (cty.Value, error) {
	switch value := args[0]; {
	case !value.IsKnown():
		return cty.DynamicVal, nil
	case value.Type() == cty.String:
		return stdlib.Strlen(value)
	case !isCollection(value):
		return cty.NilVal, errArgument
	default:
		return value.Length(), nil
	}
}

// coalesce, unlike the library's, answers where only a later argument is unknown.
func coalesce(args []cty.Value) (cty.Value, error) {
	if cty.TupleVal(args).IsWhollyKnown() {
		return collection.CoalesceFunc.Call(args)
	}
	for _, value := range args {
		if !value.IsKnown() {
			return cty.DynamicVal, nil
		}
		if !value.IsNull() && !value.RawEquals(cty.StringVal("")) {
			return value, nil
		}
	}
	return cty.NilVal, errArgument
}

// lookup, unlike the library's, lets the default be null or left out, and sees past unknown members.
func lookup(args []cty.Value) (cty.Value, error) {
	members := args[0]
	key := StepOf(args[1])
	switch {
	case members.IsNull(), isSequence(members), members.Type().IsPrimitiveType(), args[1].IsNull():
		return cty.NilVal, errArgument
	case key == addr.Every:
		return cty.DynamicVal, nil
	}
	found := Select(members, addr.Path{key})
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(args) == 2:
		return cty.NilVal, errArgument
	case members.Type().IsMapType():
		return convertTo(args[2], members.Type().ElementType())
	}
	return args[2], nil
}

func one(args []cty.Value) (cty.Value, error) {
	list := args[0]
	switch {
	case !list.IsKnown() || (isSequence(list) && !list.Length().IsKnown()):
		return cty.DynamicVal, nil
	case !isSequence(list) || list.LengthInt() > 1:
		return cty.NilVal, errArgument
	case list.LengthInt() == 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	}
	return list.AsValueSlice()[0], nil
}

// decidedBy gives decisive if a list holds it, and otherwise its opposite.
func decidedBy(decisive cty.Value) implementation {
	return func(args []cty.Value) (cty.Value, error) {
		if args[0].IsKnown() && !isSequence(args[0]) {
			return cty.NilVal, errArgument
		}
		result := decisive.Not()
		for _, element := range Select(args[0], addr.Path{addr.Every}) {
			if !element.IsKnown() {
				result = cty.DynamicVal
			} else if (StepOf(element) == "true") == decisive.True() {
				return decisive, nil
			}
		}
		return result, nil
	}
}

// search returns the place of the first element that equals the value. It is
// unknown if an earlier one might, and null if none does.
func (e *Evaluator) search(list, wanted cty.Value) (cty.Value, error) {
	switch {
	case !list.IsKnown():
		return cty.DynamicVal, nil
	case !isSequence(list):
		return cty.NilVal, errArgument
	case !e.spend(1 + list.LengthInt()*size(wanted, maxWork)/2):
		return cty.DynamicVal, nil
	}
	place := cty.NullVal(cty.Number)
	for key, element := range list.Elements() {
		switch equal := equals(element, wanted); {
		case !equal.IsKnown():
			place = cty.DynamicVal
		case equal.True() && place.IsKnown():
			return key, nil
		case equal.True():
			return cty.UnknownVal(cty.Number).RefineNotNull(), nil
		}
	}
	return place, nil
}

// equals has a short way for strings, which are nearly all that is searched for.
func equals(a, b cty.Value) cty.Value {
	if isPresent(a) && isPresent(b) && a.Type() == cty.String && b.Type() == cty.String {
		return cty.BoolVal(a.AsString() == b.AsString())
	}
	return a.Equals(b)
}

func (e *Evaluator) contains(args []cty.Value) (cty.Value, error) {
	place, err := e.search(args[0], args[1])
	if err != nil {
		return cty.NilVal, err
	}
	return place.NotEqual(cty.NullVal(cty.Number)), nil
}

func (e *Evaluator) index(args []cty.Value) (cty.Value, error) {
	place, err := e.search(args[0], args[1])
	if err != nil || place.IsNull() || args[0].Type().IsSetType() {
		return cty.NilVal, errArgument
	}
	return place, nil
}

// distinct takes linear time, where the library's compares every pair.
func (e *Evaluator) distinct(args []cty.Value) (cty.Value, error) {
	if !args[0].IsWhollyKnown() || !e.measure(args[0]) {
		return cty.DynamicVal, nil
	}
	list, err := convertTo(args[0], cty.List(cty.DynamicPseudoType))
	if err != nil || list.IsNull() {
		return cty.NilVal, errArgument
	}
	if list.LengthInt() == 0 {
		return list, nil
	}
	seen := map[string]bool{}
	return cty.ListVal(slices.DeleteFunc(list.AsValueSlice(), func(element cty.Value) bool {
		spelling := spell(element)
		repeated := seen[spelling]
		seen[spelling] = true
		return repeated
	})), nil
}

func (e *Evaluator) setProduct(args []cty.Value) (cty.Value, error) {
	combinations := len(args)
	for _, list := range args {
		if !list.IsKnown() {
			return cty.DynamicVal, nil
		}
		if !isSequence(list) {
			return cty.NilVal, errArgument
		}
		combinations = min(combinations*list.LengthInt(), maxWork)
	}
	if !e.spend(combinations * len(args)) {
		return cty.DynamicVal, nil
	}
	return stdlib.SetProductFunc.Call(args)
}

func matchKeys(args []cty.Value) (cty.Value, error) {
	if slices.ContainsFunc(args, func(list cty.Value) bool { return !isSequence(list) }) {
		return cty.NilVal, errArgument
	}
	values := args[0].AsValueSlice()
	keys := args[1].AsValueSlice()
	if len(values) != len(keys) {
		return cty.NilVal, errArgument
	}
	wanted := map[addr.Step]bool{}
	for _, key := range args[2].Elements() {
		wanted[StepOf(key)] = true
	}
	if wanted[addr.Every] {
		return cty.DynamicVal, nil
	}
	var matched []cty.Value
	for i, key := range keys {
		if wanted[StepOf(key)] {
			matched = append(matched, values[i])
		}
	}
	return convertTo(cty.TupleVal(matched), cty.List(cty.DynamicPseudoType))
}

func sum(args []cty.Value) (cty.Value, error) {
	numbers, err := convertTo(args[0], cty.List(cty.Number))
	if err != nil || numbers.IsNull() || numbers.LengthInt() == 0 {
		return cty.NilVal, errArgument
	}
	total := cty.Zero
	for _, number := range numbers.Elements() {
		total = total.Add(number)
	}
	return total, nil
}

func transpose(args []cty.Value) (cty.Value, error) {
	kind := cty.Map(cty.List(cty.String))
	lists, err := convertTo(args[0], kind)
	if err != nil || lists.IsNull() {
		return cty.NilVal, errArgument
	}
	keysOf := map[string][]cty.Value{}
	for key, list := range lists.Elements() {
		for _, element := range list.Elements() {
			keysOf[element.AsString()] = append(keysOf[element.AsString()], key)
		}
	}
	transposed := map[string]cty.Value{}
	for element, keys := range keysOf {
		transposed[element] = cty.ListVal(keys)
	}
	return convertTo(cty.ObjectVal(transposed), kind)
}
