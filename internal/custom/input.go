package custom

import (
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/plan"
	"github.com/plangate/plangate/internal/regojson"
)

var (
	planKey     = ast.StringTerm("plan")
	pathKey     = ast.StringTerm("path")
	contentsKey = ast.StringTerm("contents")
)

// planInput says how much of a plan to build, and in what shape.
type planInput struct {
	// wrapped is set when a rule reads input.plan, as HCP Terraform supplies it.
	wrapped bool
	// alone is for a plan that is the input, and combined for one under --combine.
	alone, combined *regojson.Selection
}

func newPlanInput(paths []regojson.Path) planInput {
	wrapped := slices.ContainsFunc(paths, func(path regojson.Path) bool {
		return len(path.Steps) > 0 && path.Steps[0].Equal(planKey)
	})
	alone := slices.Clone(paths)
	var combined []regojson.Path
	for _, path := range paths {
		if wrapped && mayPass(path, 0, planKey) {
			alone = append(alone, path.From(1))
		}
		// A combined input is a list of objects with a path and contents.
		if mayPass(path, 1, contentsKey) {
			combined = append(combined, path.From(2))
		}
	}
	return planInput{wrapped: wrapped, alone: regojson.Select(alone), combined: regojson.Select(combined)}
}

// mayPass is false only if the path takes another key at that step.
func mayPass(path regojson.Path, step int, key *ast.Term) bool {
	return len(path.Steps) <= step || !path.Steps[step].IsGround() || path.Steps[step].Equal(key)
}

// Read builds what the policies can read of each plan in the input.
func (p *Policies) Read(r io.Reader, combined bool) ([]ast.Value, error) {
	selection := p.input.alone
	if combined {
		selection = p.input.combined
	}
	var documents []ast.Value
	err := plan.Documents(r, func(dec *jsontext.Decoder) error {
		document, err := regojson.Decode(dec, selection)
		if object, ok := document.(ast.Object); ok && p.input.wrapped {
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
func (p *Policies) NeedsPlan() bool {
	return slices.ContainsFunc(p.rules(), func(r *rule) bool { return r.readsInput })
}

// Combine returns the input that --combine gives, from each file's documents.
func (p *Policies) Combine(files map[string][]ast.Value) (ast.Value, error) {
	if p.input.wrapped {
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

func combinedEntry(path string, contents *ast.Term) *ast.Term {
	return ast.ObjectTerm(ast.Item(pathKey, ast.StringTerm(path)), ast.Item(contentsKey, contents))
}
