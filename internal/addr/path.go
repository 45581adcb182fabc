package addr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Step is an attribute name, a key or an index.
type Step string

// Every stands for all elements, and for an element whose key is not known.
const Every Step = "\x00"

// IndexStep returns the step to a position in a list.
func IndexStep(index int) Step { return Step(strconv.Itoa(index)) }

// Index returns the step as a position in a list, if it is a number.
func (s Step) Index() (int, bool) {
	if s == "" || s[0] > '9' {
		return 0, false
	}
	n, err := strconv.Atoi(string(s))
	return n, err == nil
}

// Selects reports whether the step selects the instance with this key.
func (s Step) Selects(key Key) bool {
	if s == Every || key == "" {
		return true
	}
	if strings.ContainsAny(string(key), `\{`) {
		return key == StringKey(string(s))
	}
	return key == "["+Key(s)+"]" || key == `["`+Key(s)+`"]`
}

// Path selects a part of a value. A name applies to each element of a list, so
// one path serves a nested block and an object alike.
type Path []Step

// ParsePath reads dotted attribute names.
func ParsePath(dotted ...string) Path {
	var path Path
	for _, part := range dotted {
		for name := range strings.SplitSeq(part, ".") {
			if name != "" {
				path = append(path, Step(name))
			}
		}
	}
	return path
}

// PathOf returns the steps of a traversal. A splat is the step Every.
func PathOf(traversal hcl.Traversal) Path {
	path := make(Path, len(traversal))
	for i, part := range traversal {
		switch part := part.(type) {
		case hcl.TraverseRoot:
			path[i] = Step(part.Name)
		case hcl.TraverseAttr:
			path[i] = Step(part.Name)
		case hcl.TraverseIndex:
			path[i] = literalStep(part.Key)
		default:
			path[i] = Every
		}
	}
	return path
}

func literalStep(key cty.Value) Step {
	switch {
	case !key.IsKnown() || key.IsNull():
		return Every
	case key.Type() == cty.String:
		return Step(key.AsString())
	case key.Type() == cty.Bool:
		return Step(strconv.FormatBool(key.True()))
	case key.Type() == cty.Number && key.AsBigFloat().IsInt():
		index, _ := key.AsBigFloat().Int64()
		return Step(strconv.FormatInt(index, 10))
	}
	return Every
}

func (p Path) String() string {
	var out strings.Builder
	for _, step := range p {
		out.WriteByte('.')
		out.WriteString(string(step))
	}
	return out.String()
}

// Head splits off the first step, which is Every for an empty path.
func (p Path) Head() (Step, Path) {
	if len(p) == 0 {
		return Every, nil
	}
	return p[0], p[1:]
}

// Under returns the path with the steps before it.
func (p Path) Under(steps ...Step) Path { return slices.Concat(Path(steps), p) }
