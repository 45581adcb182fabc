package terragrunt

import (
	"github.com/zclconf/go-cty/cty"
)

// mergeStrategy is a value of an include's merge_strategy. Any other counts as shallow.
type mergeStrategy string

const (
	shallow mergeStrategy = "shallow"
	// deep also merges nested objects and joins lists.
	deep    mergeStrategy = "deep"
	noMerge mergeStrategy = "no_merge"
)

// merged is HCL's merge, where any object may be unknown in whole or in part.
func merged(strategy mergeStrategy, objects ...cty.Value) cty.Value {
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
		if _, ok := later[otherKeys]; ok {
			for name := range all {
				if _, replaced := later[name]; !replaced {
					all[name] = unknown
				}
			}
		}
		for name, value := range later {
			if strategy == deep {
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
		return merged(deep, earlier, later)
	case isList(earlier) && isList(later):
		return cty.TupleVal(append(elements(earlier), elements(later)...))
	}
	return later
}
