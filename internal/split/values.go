package split

import (
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// attributes reads an instance's values, minding their sensitivity.
type attributes struct {
	value cty.Value
	marks []cty.Value
}

func attributesOf(instance *model.Instance) attributes {
	a := attributes{value: instance.Before.Decode()}
	if !a.value.IsKnown() {
		a.value = instance.After.Decode()
	}
	for _, marks := range instance.Sensitive {
		a.marks = append(a.marks, marks.Decode())
	}
	return a
}

// text is empty for an attribute that is not set.
func (a attributes) text(name string) string {
	if texts := eval.Texts(eval.Select(a.value, eval.ParsePath(name))...); len(texts) == 1 {
		return texts[0]
	}
	return ""
}

// secret reports whether the attribute, or a value around it, is marked.
func (a attributes) secret(name string) bool {
	path := eval.ParsePath(name)
	for _, marks := range a.marks {
		for length := range len(path) + 1 {
			if slices.ContainsFunc(eval.Select(marks, path[:length]), cty.True.RawEquals) {
				return true
			}
		}
	}
	return false
}

var field = regexp.MustCompile(`\{[\w.]+\}`)

// importID returns the ID, or else what to do without one.
func importID(instance *model.Instance) (id, instead string) {
	how := catalog.BuiltinMigration().Import(instance.Addr.Type)
	if how.Instead != "" {
		return "", how.Instead
	}
	a := attributesOf(instance)
	secret := slices.ContainsFunc(how.MadeFrom, a.secret)
	for _, template := range how.IDs {
		complete := true
		id = field.ReplaceAllStringFunc(template, func(name string) string {
			name = name[1 : len(name)-1]
			complete, secret = complete && a.text(name) != "", secret || a.secret(name)
			return a.text(name)
		})
		if secret {
			return "", "Its name is marked sensitive, so import it yourself. In terms of its attributes, the ID is `" + how.IDs[0] + "`."
		}
		if complete {
			return id, ""
		}
	}
	return "", "The plan does not hold its ID, so import it yourself. In terms of its attributes, the ID is `" + how.IDs[0] + "`."
}
