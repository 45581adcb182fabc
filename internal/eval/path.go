package eval

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/internal/addr"
)

// Step is an attribute name, a key or an index.
type Step string

// Every stands for all elements, and for an element whose key is not known.
const Every Step = "\x00"

// Path selects a part of a value. A name applies to each element of a list, so
// one path serves a nested block and an object alike.
type Path []Step

// ParsePath reads dotted attribute names.
func ParsePath(dotted ...string) Path {
	var path Path
	for _, part := range dotted {
		for name := range strings.SplitSeq(part, ".") {
			if name != "" {
				path = append(path, Step(name))
			}
		}
	}
	return path
}

func (p Path) String() string {
	var out strings.Builder
	for _, step := range p {
		out.WriteString("." + string(step))
	}
	return out.String()
}

// head splits off the first step, which is Every for an empty path.
func (p Path) head() (Step, Path) {
	if len(p) == 0 {
		return Every, nil
	}
	return p[0], p[1:]
}

func (p Path) under(steps ...Step) Path { return slices.Concat(Path(steps), p) }

func (s Step) index() (int, bool) {
	n, err := strconv.Atoi(string(s))
	return n, err == nil
}

// selects reports whether the step selects the instance key.
func (s Step) selects(key addr.Key) bool {
	return s == Every || key == "" || key == "["+addr.Key(s)+"]" || key == `["`+addr.Key(s)+`"]` ||
		strings.ContainsAny(string(key), `\{`) && key == addr.StringKey(string(s))
}

func stepOf(key cty.Value) Step {
	if name, ok := Text(key); ok {
		return Step(name)
	}
	return Every
}

func pathOf(traversal hcl.Traversal) Path {
	path := make(Path, 0, len(traversal))
	for _, part := range traversal {
		switch part := part.(type) {
		case hcl.TraverseRoot:
			path = append(path, Step(part.Name))
		case hcl.TraverseAttr:
			path = append(path, Step(part.Name))
		case hcl.TraverseIndex:
			path = append(path, stepOf(part.Key))
		default:
			path = append(path, Every)
		}
	}
	return path
}

// Text returns a known string, number or bool as text.
func Text(value cty.Value) (string, bool) {
	if value == cty.NilVal || !value.IsKnown() || value.IsNull() || !value.Type().IsPrimitiveType() || size(value, maxWork) > maxWork {
		return "", false
	}
	converted, err := convert.Convert(value, cty.String)
	if err != nil {
		return "", false
	}
	return converted.AsString(), true
}

// Select returns the values at the path. Where the way is not known, it gives
// an unknown value; where there is no such part, nothing.
func Select(value cty.Value, path Path) []cty.Value {
	if len(path) == 0 {
		return []cty.Value{value}
	}
	if !value.IsKnown() {
		return []cty.Value{cty.DynamicVal}
	}
	if value.IsNull() || !value.CanIterateElements() {
		return nil
	}
	step, rest := path.head()
	kind := value.Type()
	index, isIndex := step.index()
	switch {
	case step == Every:
	case kind.IsObjectType() && kind.HasAttribute(string(step)):
		return Select(value.GetAttr(string(step)), rest)
	case kind.IsMapType() && value.HasIndex(cty.StringVal(string(step))).True():
		return Select(value.Index(cty.StringVal(string(step))), rest)
	case kind.IsObjectType() || kind.IsMapType():
		return nil
	case !isIndex:
		rest = path
	case kind.IsSetType():
	case index >= 0 && index < value.LengthInt():
		return Select(value.Index(cty.NumberIntVal(int64(index))), rest)
	default:
		return nil
	}
	var found []cty.Value
	for _, element := range value.Elements() {
		found = append(found, Select(element, rest)...)
	}
	return found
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

func isSequence(value cty.Value) bool {
	if value == cty.NilVal || !value.IsKnown() || value.IsNull() {
		return false
	}
	kind := value.Type()
	return kind.IsTupleType() || kind.IsListType() || kind.IsSetType()
}

// Blank reports whether a value is known to say nothing: null, false, an empty
// string, or a list of only these.
func Blank(value cty.Value) bool {
	if isSequence(value) {
		return !slices.ContainsFunc(value.AsValueSlice(), func(v cty.Value) bool { return !Blank(v) })
	}
	return value.IsKnown() && (value.IsNull() || value.RawEquals(cty.False) || value.RawEquals(cty.StringVal("")))
}

// Given reports whether a value is known and not blank.
func Given(value cty.Value) bool { return value.IsKnown() && !Blank(value) }
