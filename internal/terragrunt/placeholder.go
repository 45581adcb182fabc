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
	if !mentions(value, placeholderPrefix) {
		return value
	}
	if isObject(value) {
		all := value.AsValueMap()
		if _, open := all[otherKeys]; open {
			return cty.DynamicVal
		}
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

// merged is HCL's merge, where any object may be unknown in whole or in part.
// If deep, it also merges nested objects and joins lists.
func merged(deep bool, objects ...cty.Value) cty.Value {
	all := map[string]cty.Value{}
	for _, object := range objects {
		if !isSet(object) {
			continue
		}
		later := attributes(object)
		if !isObject(object) {
			later = map[string]cty.Value{otherKeys: placeholderFor(object)}
		}
		// Keys that are not known may replace any that came before.
		if _, open := later[otherKeys]; open {
			for name := range all {
				if _, replaced := later[name]; !replaced {
					all[name] = unknown
				}
			}
		}
		for name, value := range later {
			if deep {
				value = deeplyMerged(all[name], value)
			}
			all[name] = value
		}
	}
	return cty.ObjectVal(all)
}

func deeplyMerged(earlier, later cty.Value) cty.Value {
	switch {
	case isObject(later) && (isObject(earlier) || isPlaceholder(earlier)):
		return merged(true, earlier, later)
	case isCollection(earlier) && isCollection(later) && !isObject(earlier) && !isObject(later):
		return cty.TupleVal(append(elements(earlier), elements(later)...))
	}
	return later
}
