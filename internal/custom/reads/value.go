package reads

import (
	"regexp"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/regojson"
)

// value describes a Rego value by the parts of the input that it may hold. With
// no parts, it is the same however little of the input was built.
type value []part

// part is a place in the input, and the place in a value where it is found. In
// {"r": input.changes[0]}, changes[_] is at r.
type part struct {
	at, path ast.Ref
}

var (
	// anyKey is a step to any member of an object or an array.
	anyKey = ast.VarTerm("any")
	// inSet is a step to an element of a set, which is its own key.
	inSet = ast.VarTerm("element")

	wholeInput = value{{}}
)

// stepOf keeps a literal name, and takes any other key for all of them.
func stepOf(key *ast.Term) *ast.Term {
	if _, isName := key.Value.(ast.String); isName {
		return key
	}
	return anyKey
}

func union(values ...value) value {
	var all value
	for _, p := range slices.Concat(values...) {
		same := func(other part) bool { return other.at.Equal(p.at) && other.path.Equal(p.path) }
		if !slices.ContainsFunc(all, same) {
			all = append(all, p)
		}
	}
	return all
}

// under returns a collection that holds the value at the step.
func (v value) under(step *ast.Term) value {
	collection := make(value, len(v))
	for i, p := range v {
		collection[i] = part{at: slices.Concat(ast.Ref{step}, p.at), path: p.path}
	}
	return collection
}

// elements returns what the value holds if it is a set.
func (v value) elements() value {
	var all value
	for _, p := range v {
		if len(p.at) > 0 && p.at[0] == inSet {
			all = append(all, part{at: p.at[1:], path: p.path})
		}
	}
	return all
}

// observe selects all of the input that the value may hold.
func (a *analysis) observe(v value) {
	for _, p := range v {
		a.paths[p.path.String()] = regojson.Path{Steps: p.path, Deep: true}
	}
}

// member returns what the value holds at the step, and selects its existence.
func (a *analysis) member(v value, step *ast.Term) value {
	var members value
	for _, p := range v {
		switch {
		case len(p.at) == 0:
			path := slices.Concat(p.path, ast.Ref{step})
			if _, selected := a.paths[path.String()]; !selected {
				a.paths[path.String()] = regojson.Path{Steps: path}
			}
			members = append(members, part{path: path})
		case step == anyKey, p.at[0] == anyKey, p.at[0].Equal(step):
			members = append(members, part{at: p.at[1:], path: p.path})
		}
	}
	return members
}

// planResource matches the paths to a plan's changes and planned resources.
var planResource = regexp.MustCompile(
	`^(plan/)?(resource_changes|planned_values/root_module(/child_modules/\*)*/resources)/\*/$`)

// identity holds the members that tell a plan's resources apart. They also come
// first in the order by which OPA compares objects.
var identity = [][]string{{"action_reason"}, {"address"}, {"change", "actions"}, {"deposed"}, {"mode"}}

// setOf returns a set of such elements. A set compares its elements, so they
// are observed whole, except a plan's resources, for which identity is enough.
func (a *analysis) setOf(element value) value {
	var resources value
	for _, p := range element {
		if len(p.at) > 0 || !planResource.MatchString(slashed(p.path)) {
			a.observe(value{p})
			continue
		}
		for _, names := range identity {
			inner := value{p}
			for _, name := range names {
				inner = a.member(inner, ast.StringTerm(name))
			}
			a.observe(inner)
		}
		resources = append(resources, p)
	}
	return resources.under(inSet)
}

// slashed writes a path as resource_changes/*/.
func slashed(path ast.Ref) string {
	text := ""
	for _, step := range path {
		name, isName := step.Value.(ast.String)
		if !isName {
			name = "*"
		}
		text += string(name) + "/"
	}
	return text
}
