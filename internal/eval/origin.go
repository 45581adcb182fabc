package eval

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
)

// Kind says what an origin is.
type Kind int

// The kinds of origin.
const (
	// Literal is a constant, or a variable's value.
	Literal Kind = iota
	// Resource is an attribute of a resource, data source or ephemeral resource.
	Resource
	// File is the content of a file that a function reads.
	File
	// Variable is a root variable with no value, the workspace's name, or an environment variable.
	Variable
	// Opaque is a value that refers to nothing and that cannot be worked out.
	Opaque
	// Local is a local value whose definition the plan omits.
	Local
	// Module is the output of a module that was not read.
	Module
	// Undeclared is a reference that names nothing, or that is not understood.
	Undeclared
	// OtherState is an output of another state, which a wrapper reads.
	OtherState
	// Command is what a command prints that a wrapper runs.
	Command
)

// Origin is one place where a value comes from.
type Origin struct {
	Kind Kind
	// Value is unknown unless the model gives it.
	Value cty.Value
	// Object is set for a Resource.
	Object Object
	// Attribute is the part that is taken of a Resource or a File.
	Attribute addr.Path
	// Name is the address of a Variable, Local, Module or Undeclared. For a File
	// it is the path, and for a Command the command line, as Sketch gives them.
	Name string

	// Whole is set when the origin feeds a value that may hold the wanted part
	// or not, as with an object whose keys the plan omits.
	Whole bool
	// Loose is set when the origin may feed some other part of that value.
	Loose bool
	// Ingredient is set when the value is made from this origin and others, as by a template.
	Ingredient bool
	// Maybe is set when the origin lies behind a choice that is not decided.
	Maybe bool
	// UndecidedBy names a root variable with no value that leaves the choice open.
	UndecidedBy string

	// term is set for a definition, where tracing goes no further.
	term *Term
}

func (o Origin) isAttribute() bool { return o.Kind == Resource || o.Kind == OtherState }

func (o Origin) isExact() bool { return !o.Whole && !o.Loose && !o.Maybe }

// IsManaged reports whether the origin is an attribute of a managed resource.
func (o Origin) IsManaged() bool { return o.Kind == Resource && o.Object.Addr.Mode == addr.Managed }

// UnsetVariables names the root variables with no value that the origins rest on.
func UnsetVariables(origins []Origin) []string {
	var names []string
	for _, o := range origins {
		if o.Kind == Variable {
			names = append(names, o.Name)
		}
		if o.UndecidedBy != "" {
			names = append(names, o.UndecidedBy)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// opaque is the origin of the part at the path of a value that cannot be worked out.
func opaque(path addr.Path) []Origin {
	return []Origin{{Kind: Opaque, Value: cty.DynamicVal, Whole: len(path) > 0}}
}

func (s *Scope) unresolved(kind Kind, name string, path addr.Path) []Origin {
	if s.Path != "" {
		name = string(s.Path) + "." + name
	}
	return []Origin{{Kind: kind, Name: name, Value: cty.DynamicVal, Whole: len(path) > 0}}
}

func literals(value cty.Value, path addr.Path) []Origin {
	var origins []Origin
	for _, part := range Select(value, path) {
		if part.IsKnown() {
			origins = append(origins, Origin{Kind: Literal, Value: part})
		} else {
			origins = append(origins, Origin{Kind: Opaque, Value: part, Whole: !showsPart(value, path)})
		}
	}
	return origins
}

// showsPart reports whether enough of a value is known to tell if it has the part at the path.
func showsPart(value cty.Value, path addr.Path) bool {
	return len(path) == 0 || (!slices.Contains(path, Decoded) && AllKnown(Select(value, path[:len(path)-1])))
}

func marked(origins []Origin, mark func(*Origin)) []Origin {
	origins = slices.Clone(origins)
	for i := range origins {
		mark(&origins[i])
	}
	return origins
}

func loosely(origins []Origin) []Origin {
	return marked(origins, func(o *Origin) {
		o.Whole = true
		o.Loose = true
	})
}

// maybe puts the origins behind an open choice. The variable that leaves it open may be empty.
func maybe(origins []Origin, variable string) []Origin {
	return marked(origins, func(o *Origin) {
		o.Maybe = true
		o.UndecidedBy = cmp.Or(o.UndecidedBy, variable)
	})
}

// oneOf marks origins of which only one is taken, unless there is only one.
func oneOf(origins []Origin, variable string) []Origin {
	origins = distinct(origins)
	if len(origins) > 1 {
		return maybe(origins, variable)
	}
	return origins
}

// distinct keeps the lists short when references fan out and meet again.
func distinct(origins []Origin) []Origin {
	type identity struct {
		kind                            Kind
		object                          Object
		name                            string
		whole, loose, ingredient, maybe bool
		term                            *Term
	}
	if len(origins) < 2 {
		return origins
	}
	seen := map[identity]bool{}
	return slices.DeleteFunc(slices.Clone(origins), func(o Origin) bool {
		id := identity{o.Kind, o.Object, o.Name + o.Attribute.String(), o.Whole, o.Loose, o.Ingredient, o.Maybe, o.term}
		if o.Kind == Literal {
			id.name = spell(o.Value)
		}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

// spell gives equal texts for equal values only.
func spell(value cty.Value) string {
	if text, ok := Text(value); ok {
		return value.Type().FriendlyName() + ":" + text
	}
	return value.GoString()
}
