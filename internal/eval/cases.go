package eval

import (
	"fmt"
	"iter"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Where an unknown condition chooses among code, an unknown value would hide every branch:
//
//	contents = get_env("STAGE") == "test" ? file("laptop.tf") : file("runner.tf")
//
// The code is then rendered in several cases, so that each branch is in at least one. Within
// a case, conditions agree: a stage that is "test" in one place is not "live" in another.

// Cases finds the cases while they are being rendered. The zero value is ready.
type Cases struct {
	queue   []plannedCase
	planned map[string]bool
	seen    map[outcome]bool
}

// Case is one way in which the unknown conditions can fall.
type Case struct {
	assumed assumptions
	choices []choice
}

// outcome is one option of one choice.
type outcome struct {
	choice string
	option int
}

// plannedCase is rendered if its goal is still unseen by then. The zero goal always is.
type plannedCase struct {
	assumed assumptions
	goal    outcome
}

type choice struct {
	outcome
	before assumptions
	// ways holds, for each option, the assumptions of which any leads to it.
	ways [][]assumptions
	// onlyFirstMatters is set if no case need be made for the other options.
	onlyFirstMatters bool
}

// assumption says that an unknown subject has a value, or that it does not.
type assumption struct {
	subject, value string
	holds          bool
}

type assumptions []assumption

func (a assumptions) allow(more assumptions) bool {
	for _, x := range a {
		contradicts := func(y assumption) bool {
			if x.value == y.value {
				return x.subject == y.subject && x.holds != y.holds
			}
			return x.subject == y.subject && x.holds && y.holds
		}
		if slices.ContainsFunc(more, contradicts) {
			return false
		}
	}
	return true
}

// All yields the cases. Each must be given to Keep or Reject before the next.
func (all *Cases) All() iter.Seq[*Case] {
	return func(yield func(*Case) bool) {
		all.planned = map[string]bool{}
		all.seen = map[outcome]bool{}
		for all.queue = []plannedCase{{}}; len(all.queue) > 0; all.queue = all.queue[1:] {
			if next := all.queue[0]; !all.seen[next.goal] && !yield(&Case{assumed: next.assumed}) {
				return
			}
		}
	}
}

// Keep plans the cases for the branches that this one did not take. It reports
// whether this one shows any branch for the first time, or made no choice at all.
func (all *Cases) Keep(c *Case) (isNew bool) {
	for _, made := range c.choices {
		isNew = isNew || (!all.seen[made.outcome] && made.matters(made.option))
		all.seen[made.outcome] = true
	}
	for _, made := range c.choices {
		for option := range made.ways {
			if option != made.option && made.matters(option) {
				all.plan(made, option, outcome{made.choice, option})
			}
		}
	}
	return isNew || !c.HasChoices()
}

// Reject is for a case that no run can meet, as when two conditions exclude each other in
// a way that does not show. It plans every case that differs from it in one choice.
func (all *Cases) Reject(c *Case) {
	for _, made := range c.choices {
		for option := range made.ways {
			if option != made.option {
				all.plan(made, option, outcome{})
			}
		}
	}
}

func (made choice) matters(option int) bool { return option == 0 || !made.onlyFirstMatters }

func (all *Cases) plan(made choice, option int, goal outcome) {
	ways := made.ways[option]
	if len(ways) == 0 {
		return
	}
	next := plannedCase{assumed: ways[0], goal: goal}
	if i := slices.IndexFunc(ways, made.before.allow); i >= 0 {
		next.assumed = slices.Concat(made.before, ways[i])
	}
	if key := fmt.Sprint(next); !all.planned[key] {
		all.planned[key] = true
		all.queue = append(all.queue, next)
	}
}

// HasChoices reports whether anything so far was assumed.
func (c *Case) HasChoices() bool { return len(c.choices) > 0 }

// Disables decides an unknown condition that switches something off. The thing is taken to be
// there, as a resource with an unknown count is, unless this case has assumed otherwise.
// With isAlternative, there is also a case without it.
func (c *Case) Disables(condition *Term, isAlternative bool) bool {
	taken := c.branch(condition, false)
	c.choices[len(c.choices)-1].onlyFirstMatters = !isAlternative
	return taken == 1
}

// branch returns 0 if the condition comes out as preferred, and 1 otherwise.
func (c *Case) branch(condition *Term, preferred bool) int {
	return c.choose(condition.Range().String(), waysTo(condition, preferred), waysTo(condition, !preferred))
}

// pick chooses among definitions with no condition to tell them apart.
func (c *Case) pick(definitions []*Term) int {
	var subject string
	for _, definition := range definitions {
		subject += definition.Range().String() + definition.Sketch()
	}
	ways := make([][]assumptions, len(definitions))
	for i := range ways {
		ways[i] = []assumptions{{{subject, fmt.Sprint(i), true}}}
	}
	return c.choose("", ways...)
}

// choose takes the first option that agrees with what is assumed already.
func (c *Case) choose(place string, ways ...[]assumptions) int {
	made := choice{outcome: outcome{choice: fmt.Sprint(place, ways[0])}, before: c.assumed, ways: ways}
	for option := range ways {
		if i := slices.IndexFunc(ways[option], c.assumed.allow); i >= 0 {
			c.assumed = slices.Concat(c.assumed, ways[option][i])
			made.option = option
			break
		}
	}
	c.choices = append(c.choices, made)
	return made.option
}

// maxWays bounds the ways to one result of a condition, which multiply with each operator.
const maxWays = 64

// waysTo returns the assumptions of which any gives a condition the result.
func waysTo(condition *Term, result bool) []assumptions {
	if text, isKnown := condition.Text(); isKnown {
		if (text == "true") != result {
			return nil
		}
		return []assumptions{nil}
	}
	e := condition.env.scope.evaluator
	e.depth++
	defer func() { e.depth-- }()
	if definitions := condition.Definitions(); len(definitions) == 1 && e.spend(16) {
		if ways, ok := waysThrough(definitions[0], result); ok && len(ways) <= maxWays {
			return ways
		}
	}
	return []assumptions{{{subjectOf(condition), "true", result}}}
}

func waysThrough(t *Term, result bool) (ways []assumptions, ok bool) {
	to := func(operand hclsyntax.Expression, result bool) []assumptions {
		return waysTo(t.env.Term(operand), result)
	}
	switch expr := t.expr.(type) {
	case *hclsyntax.UnaryOpExpr:
		return to(expr.Val, !result), true
	case *hclsyntax.ConditionalExpr:
		ifTrue := both(to(expr.Condition, true), to(expr.TrueResult, result))
		return append(ifTrue, both(to(expr.Condition, false), to(expr.FalseResult, result))...), true
	case *hclsyntax.FunctionCallExpr:
		return waysThroughCall(expr.Name, t.env.terms(expr.Args...), result)
	case *hclsyntax.BinaryOpExpr:
		switch expr.Op {
		case hclsyntax.OpEqual, hclsyntax.OpNotEqual:
			return waysToEqual(t.env.Term(expr.LHS), t.env.Term(expr.RHS), result == (expr.Op == hclsyntax.OpEqual))
		case hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalOr:
			if needsBoth := result == (expr.Op == hclsyntax.OpLogicalAnd); needsBoth {
				return both(to(expr.LHS, result), to(expr.RHS, result)), true
			}
			return append(to(expr.LHS, result), to(expr.RHS, result)...), true
		}
	}
	return nil, false
}

func waysThroughCall(name string, args []*Term, result bool) (ways []assumptions, ok bool) {
	if name == "tobool" && len(args) == 1 {
		return waysTo(args[0], result), true
	}
	if name != "contains" || len(args) != 2 || !args[0].Value().IsWhollyKnown() {
		return nil, false
	}
	subject := subjectOf(args[1])
	var none assumptions
	for _, value := range Texts(args[0].Value()) {
		ways = append(ways, assumptions{{subject, value, true}})
		none = append(none, assumption{subject, value, false})
	}
	if !result {
		return []assumptions{none}, true
	}
	return ways, true
}

func waysToEqual(a, b *Term, result bool) (ways []assumptions, ok bool) {
	if a.Value().IsKnown() && !b.Value().IsKnown() {
		return waysToEqual(b, a, result)
	}
	constant := b.Value()
	if constant.RawEquals(cty.True) || constant.RawEquals(cty.False) {
		return waysTo(a, result == constant.True()), true
	}
	value, isText := Text(constant)
	if !isText {
		value = spell(constant)
	}
	return []assumptions{{{subjectOf(a), value, result}}}, constant.IsWhollyKnown()
}

func both(first, second []assumptions) []assumptions {
	var ways []assumptions
	for _, a := range first {
		for _, b := range second {
			if a.allow(b) {
				ways = append(ways, slices.Concat(a, b))
			}
		}
	}
	return ways
}

// subjectOf spells an unknown value, so that it is recognised wherever it is used.
func subjectOf(t *Term) string {
	var subject string
	for _, origin := range t.defined(nil) {
		switch {
		case origin.term != nil:
			subject += origin.term.spelling()
		case origin.Name == "" && origin.Kind == Opaque:
			subject += t.Range().String()
		default:
			subject += origin.Name + origin.Attribute.String()
		}
	}
	return subject
}

// spelling is the same for equal calls, such as lower(local.stage) in two places.
func (t *Term) spelling() string {
	if value := t.Value(); value.IsWhollyKnown() {
		return spell(value)
	}
	e := t.env.scope.evaluator
	e.depth++
	defer func() { e.depth-- }()
	call, isCall := t.expr.(*hclsyntax.FunctionCallExpr)
	if !isCall || !e.spend(16) {
		return t.Range().String()
	}
	spelt := call.Name
	for _, arg := range t.env.terms(call.Args...) {
		spelt += "(" + subjectOf(arg) + ")"
	}
	return spelt
}
