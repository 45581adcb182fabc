package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/split/graph"
)

// shape says where in a value the sensitive marks are. A mark in another place plans an update.
// The zero value is that of a value which is sensitive as a whole or not at all.
type shape struct {
	// isObject is set for a whole resource or module, whose attributes are marked one by one.
	isObject bool
	// collections are those around the marked values, the outermost first.
	collections []collection
}

// collection is what count, for_each or a splat makes of a value.
type collection int

const (
	list collection = iota
	keyed
)

func (s shape) isSingle() bool { return !s.isObject && len(s.collections) == 0 }

// within returns the shape of the value across a node's instances. A single value keeps
// its shape: the collection is marked whole, and the element that the new root takes inherits that.
func (s shape) within(n *graph.Node) shape {
	switch {
	case s.isSingle():
	case n.Has("count") || n.Switch() != "":
		s.collections = slices.Concat([]collection{list}, s.collections)
	case n.Has("for_each"):
		s.collections = slices.Concat([]collection{keyed}, s.collections)
	}
	return s
}

// each returns an expression that changes every innermost value, and keeps the collections.
func (s shape) each(value string, change func(element string) string) string {
	if len(s.collections) == 0 {
		return change(value)
	}
	element := strings.Repeat("outer_", len(s.collections)-1) + "instance"
	inner := shape{collections: s.collections[1:]}.each(element, change)
	if s.collections[0] == list {
		return fmt.Sprintf("[for %s in %s : %s]", element, value, inner)
	}
	return fmt.Sprintf("{ for key, %s in %s : key => %s }", element, value, inner)
}

// arrival holds the expressions by which the new root has an output.
type arrival struct {
	// plain has no sensitive mark. marked has one on the whole value, and is empty if the link drops that.
	plain, marked string
}

// mark returns a part of the output, or of an element of it, with a sensitive mark.
func (a arrival) mark(element, part string) string {
	if element == a.plain && a.marked != "" {
		return a.marked + part
	}
	return "sensitive(" + element + part + ")"
}

// isMarked returns an expression that tests for the mark. In versions without issensitive,
// nonsensitive fails on a value with no mark.
func isMarked(value string) string {
	return fmt.Sprintf("try(issensitive(%s), can(nonsensitive(%[1]s)))", value)
}

// markedAttributes returns an expression that names the attributes which any of the objects has marked.
func (s shape) markedAttributes(value string) string {
	asLists := shape{collections: slices.Repeat([]collection{list}, len(s.collections))}
	names := asLists.each(value, func(object string) string {
		return fmt.Sprintf("[for name, attribute in %s : name if %s]", object, isMarked("attribute"))
	})
	if len(s.collections) == 0 {
		return names
	}
	return "distinct(flatten(" + names + "))"
}

// restoreMarks has the old root say what is sensitive in a value, and returns a local that marks the same.
func (w *writer) restoreMarks(c *crossing, name string, value arrival, names addedNames) string {
	marks := &crossing{
		module:     c.module,
		name:       name + "_is_sensitive",
		expression: isMarked("jsonencode(" + c.expression + ")"),
	}
	if c.shape.isObject {
		marks.name = name + "_sensitive_attributes"
		marks.expression = c.shape.markedAttributes(c.expression)
	}
	output := w.output(marks, false, names)
	marked := w.link.read(output, false, false).plain
	restored := c.shape.each(value.plain, func(element string) string {
		if c.shape.isObject {
			return fmt.Sprintf("merge(%s, {\nfor name in %s : name => %s\n})", element, marked, value.mark(element, "[name]"))
		}
		// A conditional would give its result the marks of both branches.
		return fmt.Sprintf("[\n%s,\n%s,\n][%s ? 1 : 0]", element, value.mark(element, ""), marked)
	})
	local := names.claimLocal(c.module, name)
	w.markedLocals = append(w.markedLocals, local+" = "+restored)
	return "local." + local
}
