package eval

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/internal/addr"
)

// Decoded is the step from a JSON or YAML text into the document that it holds.
const Decoded addr.Step = "\x01"

// StepOf returns the step that a key selects, or every element if the key is not known.
func StepOf(key cty.Value) addr.Step {
	if name, ok := Text(key); ok {
		return addr.Step(name)
	}
	return addr.Every
}

// Text returns a known string, number or bool as text.
func Text(value cty.Value) (string, bool) {
	if !isPresent(value) || !value.Type().IsPrimitiveType() {
		return "", false
	}
	if value.Type() == cty.String {
		return value.AsString(), true
	}
	if value.Type() == cty.Number {
		// cty prints every number through 512 bits of precision, which is slow for a count or an index.
		if whole, accuracy := value.AsBigFloat().Int64(); accuracy == big.Exact && whole >= 0 && whole <= math.MaxInt32 {
			return strconv.FormatInt(whole, 10), true
		}
	}
	if size(value, maxWork) > maxWork {
		return "", false
	}
	converted, err := convert.Convert(value, cty.String)
	if err != nil {
		return "", false
	}
	return converted.AsString(), true
}

// isPresent reports whether a value is known and not null. Its parts may still be unknown.
func isPresent(value cty.Value) bool {
	return value.Type() != cty.NilType && value.IsKnown() && !value.IsNull()
}

func isCollection(value cty.Value) bool { return isPresent(value) && value.CanIterateElements() }

func isSequence(value cty.Value) bool {
	return isCollection(value) && !value.Type().IsObjectType() && !value.Type().IsMapType()
}

// Select returns the values at the path. Where the way is not known, it gives
// an unknown value; where there is no such part, nothing.
func Select(value cty.Value, path addr.Path) []cty.Value {
	switch {
	case len(path) == 0:
		return []cty.Value{value}
	case !value.IsKnown() && partIn(value.Type(), path) == neverThere:
		return nil
	case !value.IsKnown() || path[0] == Decoded:
		return []cty.Value{cty.DynamicVal}
	case !isCollection(value):
		return nil
	}
	step, rest := path.Head()
	index, isIndex := step.Index()
	switch {
	case step == addr.Every:
		return selectEach(value, rest)
	case !isSequence(value):
		return selectMember(value, string(step), rest)
	case !isIndex:
		return selectEach(value, path)
	case value.Type().IsSetType():
		return selectEach(value, rest)
	case index >= 0 && index < value.LengthInt():
		return Select(value.Index(cty.NumberIntVal(int64(index))), rest)
	}
	return nil
}

// selectSome is Select, but may stop once it has found two values.
func selectSome(value cty.Value, path addr.Path) []cty.Value {
	every := slices.Index(path, addr.Every)
	if every < 0 {
		return Select(value, path)
	}
	collections := Select(value, path[:every])
	if len(collections) != 1 || !isCollection(collections[0]) {
		return Select(value, path)
	}
	var found []cty.Value
	for _, element := range collections[0].Elements() {
		found = append(found, selectSome(element, path[every+1:])...)
		if len(found) > 1 {
			break
		}
	}
	return found
}

func selectMember(value cty.Value, name string, rest addr.Path) []cty.Value {
	kind := value.Type()
	switch {
	case kind.IsObjectType() && kind.HasAttribute(name):
		return Select(value.GetAttr(name), rest)
	case kind.IsMapType() && value.HasIndex(cty.StringVal(name)).True():
		return Select(value.Index(cty.StringVal(name)), rest)
	}
	return nil
}

func selectEach(collection cty.Value, path addr.Path) []cty.Value {
	var found []cty.Value
	for _, element := range collection.Elements() {
		found = append(found, Select(element, path)...)
	}
	return found
}

// shape is what a type says about one part of its values.
type shape int

const (
	mayBeThere shape = iota
	alwaysThere
	neverThere
)

// partIn tells from a type alone whether a value has the part at the path.
func partIn(kind cty.Type, path addr.Path) shape {
	if len(path) == 0 {
		return alwaysThere
	}
	step, rest := path.Head()
	_, isIndex := step.Index()
	switch {
	case kind == cty.NilType || step == Decoded:
		return mayBeThere
	case kind.IsObjectType() && step != addr.Every:
		if !kind.HasAttribute(string(step)) {
			return neverThere
		}
		return partIn(kind.AttributeType(string(step)), rest)
	case kind.IsMapType() && len(rest) > 0:
		return partIn(kind.ElementType(), rest)
	case kind.IsListType() || kind.IsSetType():
		if isIndex || step == addr.Every {
			return partIn(kind.ElementType(), rest)
		}
		return partIn(kind.ElementType(), path)
	}
	return mayBeThere
}

// AllKnown reports whether no value is unknown at its top.
func AllKnown(values []cty.Value) bool {
	return !slices.ContainsFunc(values, func(value cty.Value) bool { return !value.IsKnown() })
}

// Texts returns the known, non-empty primitives in the values, lists included.
func Texts(values ...cty.Value) []string {
	var texts []string
	for _, value := range values {
		if text, ok := Text(value); ok && text != "" {
			texts = append(texts, text)
		} else if isSequence(value) {
			texts = append(texts, Texts(value.AsValueSlice()...)...)
		}
	}
	return texts
}

// Blank reports whether a value is known to say nothing: null, false, an empty
// string, or a list of only these.
func Blank(value cty.Value) bool {
	if isSequence(value) {
		return !slices.ContainsFunc(value.AsValueSlice(), func(element cty.Value) bool { return !Blank(element) })
	}
	return value.IsKnown() && (value.IsNull() || value.RawEquals(cty.False) || value.RawEquals(cty.StringVal("")))
}

// Given reports whether a value is known and not blank.
func Given(value cty.Value) bool { return value.IsKnown() && !Blank(value) }
