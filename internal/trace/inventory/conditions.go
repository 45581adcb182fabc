package inventory

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
)

// Holds reports whether a condition from the catalogue is known to hold for an
// instance of the resource, or for one of the constants that the attribute chooses among.
func Holds(condition catalog.Condition, o eval.Object) bool {
	path := addr.ParsePath(condition.Attribute)
	values := o.Attribute(path)
	if !eval.AllKnown(values) {
		for _, origin := range o.Argument(path) {
			values = append(values, origin.Value)
		}
	}
	return matches(condition, values)
}

// HoldsIn reports whether a condition from the catalogue holds for an object's attributes.
func HoldsIn(condition catalog.Condition, object cty.Value) bool {
	return matches(condition, eval.Select(object, addr.ParsePath(condition.Attribute)))
}

func matches(condition catalog.Condition, values []cty.Value) bool {
	if condition.Matches.IsZero() {
		return slices.ContainsFunc(values, eval.Given)
	}
	return slices.ContainsFunc(eval.Texts(values...), condition.Matches.Match)
}
