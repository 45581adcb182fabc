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
	// repeats are the collections around the marked values, the outermost first.
	repeats []repeat
}

// repeat is what count, for_each or a splat makes of a value.
type repeat int

const (
	list repeat = iota
	keyed
)

func (s shape) isSingle() bool { return !s.isObject && len(s.repeats) == 0 }

// within returns the shape of the value across a node's instances. A single value
// stays so, since the new root takes one instance's, which inherits the collection's mark.
func (s shape) within(n *graph.Node) shape {
	switch {
	case s.isSingle():
	case n.Has("count"):
		s.repeats = slices.Concat([]repeat{list}, s.repeats)
	case n.Has("for_each"):
		s.repeats = slices.Concat([]repeat{keyed}, s.repeats)
	}
	return s
}

// each returns an expression that changes every innermost value, and keeps the collections.
func (s shape) each(value string, change func(element string) string) string {
	if len(s.repeats) == 0 {
		return change(value)
	}
	element := strings.Repeat("outer_", len(s.repeats)-1) + "instance"
	inner := shape{repeats: s.repeats[1:]}.each(element, change)
	if s.repeats[0] == list {
		return fmt.Sprintf("[for %s in %s : %s]", element, value, inner)
	}
	return fmt.Sprintf("{ for key, %s in %s : key => %s }", element, value, inner)
}

func markWhole(value string) string { return "sensitive(" + value + ")" }

// isMarked also works before issensitive existed, when nonsensitive failed on a value with no mark.
func isMarked(value string) string {
	return fmt.Sprintf("try(issensitive(%s), can(nonsensitive(%[1]s)))", value)
}

// markedAttributes returns an expression that names the attributes which any of the objects has marked.
func (s shape) markedAttributes(value string) string {
	asLists := shape{repeats: slices.Repeat([]repeat{list}, len(s.repeats))}
	names := asLists.each(value, func(object string) string {
		return fmt.Sprintf("[for name, attribute in %s : name if %s]", object, isMarked("attribute"))
	})
	if len(s.repeats) == 0 {
		return names
	}
	return "distinct(flatten(" + names + "))"
}

// restoreMarks has the old root say what is sensitive in a value, and returns a local that marks the same.
func (w *writer) restoreMarks(c *crossing, name, value string, names map[string]bool) string {
	marks := &crossing{
		module: c.module, name: name + "_is_sensitive", expression: isMarked("jsonencode(" + c.expression + ")"),
	}
	if c.shape.isObject {
		marks.name = name + "_sensitive_attributes"
		marks.expression = c.shape.markedAttributes(c.expression)
	}
	marked := w.backend.read(w.output(marks, false, names), false, false)
	restored := c.shape.each(value, func(element string) string {
		if c.shape.isObject {
			return fmt.Sprintf("merge(%s, {\nfor name in %s : name => sensitive(%[1]s[name])\n})", element, marked)
		}
		// A conditional would give its result the marks of both branches.
		return fmt.Sprintf("[\n%s,\n%s,\n][%s ? 1 : 0]", element, markWhole(element), marked)
	})
	local := unique(name, func(name string) bool { return names["local."+name] || c.module.Node("local."+name) != nil })
	names["local."+local] = true
	w.backend.locals = append(w.backend.locals, local+" = "+restored)
	return "local." + local
}
