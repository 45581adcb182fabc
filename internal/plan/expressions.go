package plan

import (
	"slices"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

var noBody = model.Fixed(model.Object(nil))

// shared returns one value for each distinct piece of JSON. A module that is
// called many times repeats its expressions in full for every call.
func shared[T any](s *stream, cache map[string]T, build func(raw []byte) T) T {
	raw := s.raw()
	value, ok := cache[string(raw)]
	if !ok {
		value = build(slices.Clone(raw))
		cache[string(raw)] = value
	}
	return value
}

func (r *reader) lazyBody() func() model.Object {
	return shared(r.stream, r.bodies, func(raw []byte) func() model.Object {
		return sync.OnceValue(func() model.Object { return streamOf(raw).body() })
	})
}

func (r *reader) lazyExpression() func() model.Expr {
	return shared(r.stream, r.expressions, func(raw []byte) func() model.Expr {
		return sync.OnceValue(func() model.Expr { return streamOf(raw).expression() })
	})
}

// repetition reads count_expression or for_each_expression.
func (r *reader) repetition() model.Expr { return r.lazyExpression()() }

func (r *reader) dependsOn() model.Expr {
	return shared(r.stream, r.dependencies, func(raw []byte) model.Expr {
		return parseReferences(streamOf(raw).stringList())
	})
}

func (s *stream) body() model.Object {
	body := model.Object{}
	for key := range s.object() {
		name := string(key)
		body[name] = s.expression()
	}
	return body
}

// expression reads an argument's expression or a nested block. The plan writes
// a single block as an object too, so the keys tell them apart.
func (s *stream) expression() model.Expr {
	switch s.dec.PeekKind() {
	case '[':
		blocks := model.List{}
		for range s.array() {
			if s.dec.PeekKind() == '{' {
				blocks = append(blocks, s.body())
			} else {
				s.raw()
			}
		}
		return blocks
	case '{':
	default:
		s.raw()
		return model.References{}
	}

	var (
		constant   model.JSON
		references = model.References{}
	)
	block := model.Object{}
	for key := range s.object() {
		switch name := string(key); {
		case name == "constant_value":
			constant = slices.Clone(s.raw())
		case name == "references" && s.dec.PeekKind() == '[':
			references = parseReferences(longest(s.stringList()))
		default:
			block[name] = s.expression()
		}
	}
	switch {
	case len(block) > 0:
		return block
	case constant != nil && len(references) == 0:
		// For JSON syntax, a template's text comes as a constant beside its references.
		return constant
	}
	return references
}

// longest drops the prefixes that the plan lists after each reference.
func longest(references []string) []string {
	var kept []string
	for i, reference := range references {
		if i == 0 || !isPrefix(reference, references[i-1]) {
			kept = append(kept, reference)
		}
	}
	return kept
}

func isPrefix(short, long string) bool {
	rest, ok := strings.CutPrefix(long, short)
	return ok && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "["))
}

func parseReferences(references []string) model.References {
	parsed := model.References{}
	for _, reference := range references {
		traversal := addr.ParseTraversal(reference)
		if len(traversal) > 0 {
			parsed = append(parsed, traversal)
		}
	}
	return parsed
}
