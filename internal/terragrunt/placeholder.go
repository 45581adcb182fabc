package terragrunt

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// HCL makes a whole string unknown if one part of it is, and then one
// dependency's endpoint would hide a whole generated file:
//
//	contents = "provider \"helm\" { host = \"${dependency.eks.outputs.endpoint}\" }"
//
// So values here are always known, and hold a placeholder for each unknown part.
// A placeholder is a valid HCL name, and so survives in generated code.
const (
	placeholderPrefix = "__plangate_"
	// unknownText stands for a value that only a run could tell.
	unknownText = placeholderPrefix + "unknown__"
	// dependencyText stands for a value made of other units' outputs.
	dependencyText = placeholderPrefix + "dependency__"
	// otherKeys marks an object that may have more keys, and holds their placeholder.
	otherKeys = placeholderPrefix + "other_keys__"
)

var (
	unknown    = cty.StringVal(unknownText)
	dependency = cty.StringVal(dependencyText)
)

// textOf returns a string's content, placeholders included.
func textOf(value cty.Value) (string, bool) {
	if value.Type() != cty.String || value.IsNull() || !value.IsKnown() {
		return "", false
	}
	return value.AsString(), true
}

// knownText returns the content of a string that has no unknown part.
func knownText(value cty.Value) (string, bool) {
	text, ok := textOf(value)
	return text, ok && !strings.Contains(text, placeholderPrefix)
}

func isPlaceholder(value cty.Value) bool {
	text, _ := textOf(value)
	return text == unknownText || text == dependencyText
}

func isSet(value cty.Value) bool { return value.Type() != cty.NilType && !value.IsNull() }

func isObject(value cty.Value) bool {
	return isSet(value) && (value.Type().IsObjectType() || value.Type().IsMapType())
}

func isCollection(value cty.Value) bool { return isSet(value) && value.CanIterateElements() }

func isList(value cty.Value) bool { return isCollection(value) && !isObject(value) }

// attributes returns nothing for a value that is no object.
func attributes(value cty.Value) map[string]cty.Value {
	if !isObject(value) {
		return nil
	}
	return value.AsValueMap()
}

// elements returns nothing for a value that is no collection.
func elements(value cty.Value) []cty.Value {
	if !isCollection(value) {
		return nil
	}
	return value.AsValueSlice()
}

// mentions reports whether any string in the value holds the text.
func mentions(value cty.Value, text string) bool {
	if content, ok := textOf(value); ok {
		return strings.Contains(content, text)
	}
	for _, element := range elements(value) {
		if mentions(element, text) {
			return true
		}
	}
	return false
}

func hasPlaceholder(value cty.Value) bool { return mentions(value, placeholderPrefix) }

// hasUnknownKeys reports whether a value is an object that may have more keys than it shows.
func hasUnknownKeys(value cty.Value) bool {
	_, ok := attributes(value)[otherKeys]
	return ok
}

// placeholderFor stands for something that is computed from the values.
func placeholderFor(values ...cty.Value) cty.Value {
	all := cty.TupleVal(values)
	if mentions(all, dependencyText) && !mentions(all, unknownText) {
		return dependency
	}
	return unknown
}

// withUnknowns turns placeholders back into unknown values, so that HCL draws no
// conclusion from a placeholder's spelling.
func withUnknowns(value cty.Value) cty.Value {
	if !hasPlaceholder(value) {
		return value
	}
	if hasUnknownKeys(value) {
		return cty.DynamicVal
	}
	if isObject(value) {
		all := value.AsValueMap()
		for name, attribute := range all {
			all[name] = withUnknowns(attribute)
		}
		return cty.ObjectVal(all)
	}
	if !isCollection(value) {
		return cty.DynamicVal
	}
	all := value.AsValueSlice()
	for i, element := range all {
		all[i] = withUnknowns(element)
	}
	return cty.TupleVal(all)
}
