package eval

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/internal/addr"
)

// HCL makes a whole string unknown if one part of it is, and then one
// dependency's endpoint would hide a whole generated file:
//
//	contents = "provider \"helm\" { host = \"${dependency.eks.outputs.endpoint}\" }"
//
// So such a text is rendered in pieces, of which only some are unknown.

// Piece is a stretch of a text.
type Piece struct {
	Text string
	// Unknown is set if only a run could tell the text.
	Unknown bool
	// IsEncoded is set if the text is the value as JSON.
	IsEncoded bool
	// Term is the value that the piece stands for. It is nil for a template's own words.
	Term *Term
	// Range is where a template's own words are written.
	Range hcl.Range
}

// Code renders generated code. An unknown value stays one piece, unless it has code in it.
func (c *Case) Code(t *Term) []Piece {
	r := renderer{Case: c, onlyCode: true}
	if text, isKnown := t.Text(); isKnown {
		return r.known(t, text)
	}
	return r.unknown(t)
}

// Text returns what a string is in this case, if that is known.
func (c *Case) Text(t *Term) (string, bool) {
	if t.Value().IsKnown() {
		return t.Text()
	}
	return joined(renderer{Case: c}.unknown(t))
}

// Start returns a string up to its first unknown part. The rest is nil if there is
// none, and otherwise has the origins of what follows.
func (t *Term) Start() (text string, rest *Term) {
	pieces := renderer{}.render(t)
	for i, piece := range pieces {
		switch {
		case !piece.Unknown:
			text += piece.Text
		case i == len(pieces)-1:
			return text, piece.Term
		default:
			return text, t
		}
	}
	return text, nil
}

type renderer struct {
	// Case is nil where no choice is made.
	*Case
	onlyCode bool
	// peeking renders all the results of each choice, to see what they hold.
	peeking bool
}

func joined(pieces []Piece) (text string, isKnown bool) {
	var all strings.Builder
	isKnown = true
	for _, piece := range pieces {
		all.WriteString(piece.Text)
		isKnown = isKnown && !piece.Unknown
	}
	return all.String(), isKnown
}

func isCode(text string) bool { return strings.ContainsAny(text, "={\"\n") }

func hole(t *Term) []Piece { return []Piece{{Unknown: true, Term: t}} }

func (r renderer) render(t *Term) []Piece {
	if text, isKnown := t.Text(); isKnown {
		if isCode(text) && !r.peeking {
			return r.known(t, text)
		}
		t.env.scope.evaluator.measure(t.Value())
		return []Piece{{Text: text, Term: t}}
	}
	if r.onlyCode && !r.peeking {
		peeked := renderer{peeking: true}.unknown(t)
		isEncoded := func(piece Piece) bool { return piece.IsEncoded }
		if text, _ := joined(peeked); !isCode(text) && !slices.ContainsFunc(peeked, isEncoded) {
			return hole(t)
		}
	}
	return r.unknown(t)
}

// known divides a known text only to tell where its pieces come from.
func (r renderer) known(t *Term, text string) []Piece {
	if definitions := t.Definitions(); len(definitions) == 1 {
		pieces := r.made(definitions[0])
		if again, isKnown := joined(pieces); isKnown && strings.TrimSpace(again) == strings.TrimSpace(text) {
			return pieces
		}
	}
	return []Piece{{Text: text, Term: t}}
}

func (r renderer) unknown(t *Term) []Piece {
	if t.Value().IsKnown() {
		return hole(t)
	}
	definitions := t.Definitions()
	pieces := hole(t)
	if len(definitions) == 1 {
		pieces = r.made(definitions[0])
	} else if len(definitions) > 1 {
		pieces = r.oneOf(t, definitions, func() int { return r.pick(definitions) })
	}
	if len(pieces) == 1 && pieces[0].Unknown && len(definitions) == 1 && pieces[0].Term == definitions[0] {
		return hole(t)
	}
	return pieces
}

func (r renderer) oneOf(t *Term, results []*Term, choose func() int) []Piece {
	switch {
	case r.peeking:
		return r.all(results, nil)
	case r.Case == nil:
		return hole(t)
	}
	return r.render(results[choose()])
}

func (r renderer) all(terms []*Term, separator []Piece) []Piece {
	var pieces []Piece
	for i, term := range terms {
		if i > 0 {
			pieces = append(pieces, separator...)
		}
		pieces = append(pieces, r.render(term)...)
	}
	return pieces
}

// made renders a definition by its syntax.
func (r renderer) made(t *Term) []Piece {
	e := t.env.scope.evaluator
	e.depth++
	defer func() { e.depth-- }()
	if !e.spend(16) {
		return hole(t)
	}
	switch expr := t.expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if text, ok := Text(expr.Val); ok && e.measure(expr.Val) {
			return []Piece{{Text: text, Range: expr.SrcRange}}
		}
	case *hclsyntax.TemplateExpr:
		return r.all(t.env.terms(expr.Parts...), nil)
	case *hclsyntax.TemplateJoinExpr:
		if turns, isKnown := t.env.Term(expr.Tuple).Elements(); isKnown {
			return r.all(turns, nil)
		}
		// A %{ for } over something unknown stands for whole lines.
		return []Piece{{Text: "\n"}, hole(t)[0], {Text: "\n"}}
	case *hclsyntax.ConditionalExpr:
		results := t.env.terms(expr.TrueResult, expr.FalseResult)
		return r.oneOf(t, results, func() int { return r.branch(t.env.Term(expr.Condition), true) })
	case *hclsyntax.FunctionCallExpr:
		if len(expr.Args) > 0 && !expr.ExpandFinal {
			return r.called(t, functionName(expr.Name), t.env.terms(expr.Args...))
		}
	}
	return hole(t)
}

// called sees through the functions that only move text about.
func (r renderer) called(t *Term, name string, args []*Term) []Piece {
	last := args[len(args)-1]
	switch name {
	case "tostring", "indent":
		return r.render(last)
	case "chomp", "trimspace":
		pieces := slices.Clone(r.render(last))
		if len(pieces) > 0 {
			pieces[len(pieces)-1].Text = strings.TrimRight(pieces[len(pieces)-1].Text, " \r\n")
		}
		return pieces
	case "join":
		if elements, isKnown := withoutCompact(last).Elements(); isKnown && len(args) == 2 {
			return r.all(elements, r.render(args[0]))
		}
	case "jsonencode":
		return encoded(last)
	case "format":
		if format, ok := args[0].Text(); ok && strings.Count(format, "%") == len(args)-1 {
			return r.formatted(t, format, args[1:])
		}
	case "replace":
		return r.replaced(t, args)
	}
	return hole(t)
}

// withoutCompact sees through compact(), which in code only leaves out empty lines.
func withoutCompact(list *Term) *Term {
	definitions := list.Definitions()
	if len(definitions) != 1 || list.Value().IsKnown() {
		return list
	}
	call, isCall := definitions[0].expr.(*hclsyntax.FunctionCallExpr)
	if !isCall || call.Name != "compact" || len(call.Args) != 1 {
		return list
	}
	return definitions[0].env.Term(call.Args[0])
}

var plainVerb = regexp.MustCompile(`%[sdv]`)

func (r renderer) formatted(t *Term, format string, args []*Term) []Piece {
	words := plainVerb.Split(strings.ReplaceAll(format, "%q", `"%s"`), -1)
	if len(words) != len(args)+1 {
		return hole(t)
	}
	pieces := []Piece{{Text: words[0]}}
	for i, arg := range args {
		pieces = append(append(pieces, r.render(arg)...), Piece{Text: words[i+1]})
	}
	return pieces
}

// replaced handles code with a marker that is replaced. In anything else, the unknown parts may hold the marker.
func (r renderer) replaced(t *Term, args []*Term) []Piece {
	if len(args) != 3 {
		return hole(t)
	}
	marker, isKnown := args[1].Text()
	isPattern := strings.HasPrefix(marker, "/") && strings.HasSuffix(marker, "/")
	original := r.render(args[0])
	if text, _ := joined(original); !isKnown || marker == "" || isPattern || !isCode(text) {
		return hole(t)
	}
	replacement := r.render(args[2])
	var pieces []Piece
	for _, piece := range original {
		for i, text := range strings.Split(piece.Text, marker) {
			if i > 0 && t.env.scope.evaluator.spend(len(replacement)) {
				pieces = append(pieces, replacement...)
			}
			pieces = append(pieces, Piece{Text: text, Unknown: piece.Unknown, Term: piece.Term})
		}
	}
	return pieces
}

// encoded renders JSON.
func encoded(t *Term) []Piece {
	value := t.Value()
	if value.IsWhollyKnown() {
		content, _ := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
		return []Piece{{Text: string(content), IsEncoded: true, Term: t}}
	}
	if !value.IsKnown() {
		return []Piece{{Unknown: true, IsEncoded: true, Term: t}}
	}
	brackets := "[]"
	var keys []string
	members, _ := t.Elements()
	if !isSequence(value) {
		brackets = "{}"
		keys = slices.Sorted(maps.Keys(value.AsValueMap()))
		for _, key := range keys {
			members = append(members, t.At(addr.Step(key)))
		}
	}
	pieces := []Piece{{Text: brackets[:1]}}
	for i, member := range members {
		if i > 0 {
			pieces = append(pieces, Piece{Text: ","})
		}
		if keys != nil {
			name, _ := ctyjson.Marshal(cty.StringVal(keys[i]), cty.String)
			pieces = append(pieces, Piece{Text: string(name) + ":"})
		}
		pieces = append(pieces, encoded(member)...)
	}
	return append(pieces, Piece{Text: brackets[1:]})
}
