package regojson

import "github.com/open-policy-agent/opa/v1/ast"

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

// Select returns the union of the paths, each with all that lies below it. A
// step that is no string stands for every member.
func Select(paths []ast.Ref) *Selection {
	var open []ast.Ref
	named := map[string][]ast.Ref{}
	for _, path := range paths {
		if len(path) == 0 {
			return Whole
		}
		if name, ok := path[0].Value.(ast.String); ok {
			named[string(name)] = append(named[string(name)], path[1:])
		} else {
			open = append(open, path[1:])
		}
	}
	s := &Selection{named: map[string]*Selection{}}
	for name, rest := range named {
		s.named[name] = Select(append(rest, open...))
	}
	if len(open) > 0 {
		s.other = Select(open)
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
