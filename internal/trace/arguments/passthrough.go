package arguments

import (
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
)

// Repeated returns the origins of the argument that an attribute of a
// pass-through resource repeats. It returns nothing if there is no such argument.
//
//	resource "terraform_data" "api" { input = aws_eks_cluster.main.endpoint }
//	host = terraform_data.api.output
func Repeated(known *catalog.Catalog, origin eval.Origin) []eval.Origin {
	if len(origin.Attribute) == 0 {
		return nil
	}
	attribute, rest := origin.Attribute.Head()
	if argument, renamed := known.RepeatsArgument[origin.Object.Addr.Kind()][attribute]; renamed {
		attribute = argument
	}
	return origin.Object.Argument(rest.Under(attribute))
}

// Behind returns the origins, and those behind each pass-through resource among them.
func Behind(known *catalog.Catalog, origins []eval.Origin) []eval.Origin {
	type part struct {
		object    eval.Object
		attribute string
	}
	var seen map[part]bool
	all := slices.Clip(origins)
	for i := 0; i < len(all); i++ {
		origin := all[i]
		if origin.Kind != eval.Resource || !known.PassesThrough(origin.Object.Addr) {
			continue
		}
		id := part{origin.Object, origin.Attribute.String()}
		if seen[id] {
			continue
		}
		if seen == nil {
			seen = map[part]bool{}
		}
		seen[id] = true
		for _, inner := range passedOn(known, origin) {
			inner.Maybe = inner.Maybe || origin.Maybe
			inner.Loose = inner.Loose || origin.Loose
			all = append(all, inner)
		}
	}
	return all
}

// passedOn returns what stands behind an attribute of a pass-through resource. A
// file's path stands for its content.
func passedOn(known *catalog.Catalog, origin eval.Origin) []eval.Origin {
	o := origin.Object
	if known.WritesFile(o.Addr) {
		return o.Arguments(known.Files[o.Addr.Type].Content)
	}
	if repeated := Repeated(known, origin); len(repeated) > 0 {
		return repeated
	}
	return o.Argument(addr.Path{})
}
