package regojson

import "github.com/open-policy-agent/opa/v1/ast"

// Path leads to values in a document. A step that is no string stands for every
// member of an object or an array.
type Path struct {
	Steps ast.Ref
	// Deep selects all that lies below the values too. Without it, an object or
	// an array is built with only the members that other paths select.
	Deep bool
}

// From returns the path without its first n steps.
func (p Path) From(n int) Path {
	return Path{Steps: p.Steps[min(n, len(p.Steps)):], Deep: p.Deep}
}

// Selection is the part of a document to build. A value on the way to a
// selected one keeps its kind, so that a test for its existence still holds.
type Selection struct {
	whole bool
	named map[string]*Selection
	// other applies to array elements, and to members that are not named.
	other *Selection
}

// Whole selects everything.
var Whole = &Selection{whole: true}

// Select returns the union of the paths.
func Select(paths []Path) *Selection {
	var everyMember []Path
	named := map[string][]Path{}
	for _, path := range paths {
		if len(path.Steps) == 0 {
			if path.Deep {
				return Whole
			}
			continue
		}
		if name, ok := path.Steps[0].Value.(ast.String); ok {
			named[string(name)] = append(named[string(name)], path.From(1))
		} else {
			everyMember = append(everyMember, path.From(1))
		}
	}
	s := &Selection{named: map[string]*Selection{}}
	for name, rest := range named {
		s.named[name] = Select(append(rest, everyMember...))
	}
	if len(everyMember) > 0 {
		s.other = Select(everyMember)
	}
	return s
}

func (s *Selection) anyMember() *Selection {
	if s.whole {
		return s
	}
	return s.other
}

func (s *Selection) member(name string) *Selection {
	if inner, ok := s.named[name]; ok {
		return inner
	}
	return s.anyMember()
}
