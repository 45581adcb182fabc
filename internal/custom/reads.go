package custom

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/dependencies"

	"github.com/plangate/plangate/internal/plan"
	"github.com/plangate/plangate/internal/regojson"
)

// reads is what the asked rules can read of their input.
type reads struct {
	// paths start below input.
	paths []ast.Ref
	// wrapped is set when a rule reads input.plan, as HCP Terraform supplies it.
	wrapped bool

	alone, combined *regojson.Selection
}

var planKey, runKey, contentsKey = ast.StringTerm("plan"), ast.StringTerm("run"), ast.StringTerm("contents")

// reachable returns the rules with all that they depend on.
func (p *Policies) reachable(rules []*ast.Rule) map[*ast.Rule]bool {
	seen := map[*ast.Rule]bool{}
	for ; len(rules) > 0; rules = rules[1:] {
		if r := rules[0]; r != nil && !seen[r] {
			seen[r], rules = true, append(rules, r.Else)
			for node := range p.compiler.Graph.Dependencies(r) {
				next, _ := node.(*ast.Rule)
				rules = append(rules, next)
			}
		}
	}
	return seen
}

// add takes in the rules' paths, and reports whether they have any.
func (r *reads) add(rules map[*ast.Rule]bool) (bool, error) {
	before := len(r.paths)
	for rule := range rules {
		refs, err := dependenciesOf(rule)
		if err != nil {
			return false, err
		}
		for _, ref := range refs {
			if !ref.HasPrefix(ast.InputRootRef) {
				continue
			}
			path := ref[1:]
			if len(path) > 0 && path[0].Equal(runKey) {
				return false, fmt.Errorf("%s: input.run exists only in HCP Terraform's own OPA; read data.plangate.run instead", where(rule))
			}
			if len(path) > 0 && path[0].Equal(planKey) {
				r.wrapped, path = true, path[1:]
			}
			r.paths = append(r.paths, path)
		}
	}
	return len(r.paths) > before, nil
}

// dependenciesOf lets OPA see through variables where that is sound. Elsewhere
// each reference counts as written, with all that lies below it.
func dependenciesOf(rule *ast.Rule) ([]ast.Ref, error) {
	if !hidesUses(rule) {
		return dependencies.Minimal(rule)
	}
	var refs []ast.Ref
	ast.WalkRefs(rule, func(ref ast.Ref) bool {
		refs = append(refs, ref)
		return false
	})
	return refs, nil
}

// hidesUses reports whether the rule has a form in which OPA's analysis takes a
// variable for a mere alias although its whole value matters: a with, a
// variable that is unified with two references, or a composite key.
func hidesUses(rule *ast.Rule) (found bool) {
	bound := ast.NewVarSet()
	ast.WalkExprs(rule, func(expr *ast.Expr) bool {
		found = found || len(expr.With) > 0
		for side := 0; side < 2 && expr.IsEquality(); side++ {
			variable, isVar := expr.Operand(side).Value.(ast.Var)
			if _, isRef := expr.Operand(1 - side).Value.(ast.Ref); isVar && isRef {
				found = found || bound.Contains(variable)
				bound.Add(variable)
			}
		}
		return false
	})
	ast.WalkRefs(rule, func(ref ast.Ref) bool {
		found = found || slices.ContainsFunc(ref, func(step *ast.Term) bool {
			_, isVar := step.Value.(ast.Var)
			return !isVar && !step.IsGround()
		})
		return false
	})
	return found
}

func (r *reads) finish() {
	r.alone = regojson.Select(r.paths)
	// Combined, the input is a list of objects with a path and contents.
	var inner []ast.Ref
	for _, path := range r.paths {
		if len(path) < 2 || path[1].Equal(contentsKey) || !path[1].IsGround() {
			inner = append(inner, path[min(len(path), 2):])
		}
	}
	r.combined = regojson.Select(inner)
}

// Read builds what the policies can read of each plan in the input.
func (p *Policies) Read(r io.Reader, combined bool) ([]ast.Value, error) {
	selection := p.reads.alone
	if combined {
		selection = p.reads.combined
	}
	var documents []ast.Value
	err := plan.Documents(r, func(dec *jsontext.Decoder) error {
		document, err := regojson.Decode(dec, selection)
		if object, ok := document.(ast.Object); ok && p.reads.wrapped {
			wrapper := ast.NewObject()
			object.Foreach(wrapper.Insert)
			wrapper.Insert(planKey, ast.NewTerm(object))
			document = wrapper
		}
		documents = append(documents, document)
		return err
	})
	return documents, err
}

// NeedsPlan reports whether any rule reads its input.
func (p *Policies) NeedsPlan() bool { return len(p.reads.paths) > 0 }

// Combine returns the input that --combine gives, from each file's plans.
func (p *Policies) Combine(files map[string][]ast.Value) (ast.Value, error) {
	if p.reads.wrapped {
		return nil, errors.New("the policies read input.plan, which --combine does not supply")
	}
	var entries []*ast.Term
	for name, documents := range files {
		for _, document := range documents {
			entries = append(entries, combinedEntry(name, ast.NewTerm(document)))
		}
	}
	slices.SortStableFunc(entries, func(a, b *ast.Term) int { return a.Get(pathKey).Value.Compare(b.Get(pathKey).Value) })
	return ast.NewArray(entries...), nil
}

var pathKey = ast.StringTerm("path")
