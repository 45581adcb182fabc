package graph

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
)

// Sensitivity says whether Terraform marks a value as sensitive. A guess would not
// do: a mark that is lost leaks the value, and one that is lost or gained plans an
// update. So where source cannot tell, the old root outputs the answer too.
type Sensitivity int

// The answers.
const (
	Plain Sensitivity = iota
	Uncertain
	Sensitive
)

// Sensitivity returns the answer for the value that a reference reads.
func (g *Graph) Sensitivity(r *Reference) Sensitivity {
	switch {
	case !r.takesValue():
		return Plain
	case r.Target.Kind == Call:
		return g.ofOutput(r)
	case r.Target.Kind == Managed || r.Target.Kind == Data:
		return g.ofAttribute(r)
	}
	return g.ofNode(r.Target)
}

func (g *Graph) ofAttribute(r *Reference) Sensitivity {
	migration := catalog.BuiltinMigration()
	path := addr.PathOf(r.Path)
	if migration.IsSensitive(r.Target.Resource, r.Attribute()) {
		return Sensitive
	}
	if !migration.IsPlain(path) {
		return Uncertain
	}
	// An attribute keeps the mark of the expression that sets it.
	for _, inner := range r.Target.References {
		setsIt := inner.Argument() == r.Attribute() || inner.InBlock(r.Attribute())
		if setsIt && g.Sensitivity(inner) != Plain {
			return Uncertain
		}
	}
	return Plain
}

func (g *Graph) ofOutput(r *Reference) Sensitivity {
	outputs := r.Outputs()
	switch {
	case len(r.Path) == 0:
		return Uncertain
	case len(outputs) == 1 && len(r.Path) > 1 && outputs[0].onlyReference() != nil && !outputs[0].Has("sensitive"):
		return g.Sensitivity(outputs[0].onlyReference().followedBy(r.Path[1:]))
	case len(outputs) == 1 && (r.Target.Child.Local || g.ofNode(outputs[0]) != Uncertain):
		return g.ofNode(outputs[0])
	case !catalog.BuiltinMigration().IsPlainOutput(r.Target.Child.Source(), r.Attribute()):
		return Uncertain
	}
	for _, input := range r.Target.Inputs() {
		if slices.ContainsFunc(input.References, g.isSensitiveVariable) {
			return Uncertain
		}
	}
	return Plain
}

// followedBy returns the reference with more steps after its path.
func (r *Reference) followedBy(steps hcl.Traversal) *Reference {
	longer := *r
	longer.Path = slices.Concat(r.Path, steps)
	if len(r.Path) == 0 && !r.Keyed && r.Target != nil && r.Target.Repeats() {
		longer.Keyed = true
		longer.Path = steps[1:]
	}
	return &longer
}

func (g *Graph) isSensitiveVariable(r *Reference) bool {
	return r.Target != nil && (r.Target.Kind == Variable || r.Target.Kind == Local) && g.ofNode(r.Target) == Sensitive
}

// ofNode answers for a variable, an input, a local or an output.
func (g *Graph) ofNode(n *Node) Sensitivity {
	if known, ok := g.sensitivities[n]; ok {
		return known
	}
	// A node that refers to itself, directly or not, finds this answer.
	g.sensitivities[n] = Uncertain
	switch {
	case n.ConstantArgument("sensitive") == "true":
		g.sensitivities[n] = Sensitive
	case n.Kind == Variable && len(n.implicit) > 0:
		g.sensitivities[n] = g.ofNode(n.implicit[0])
	case n.Kind == Variable:
		g.sensitivities[n] = Plain
	default:
		g.sensitivities[n] = g.ofExpression(n)
	}
	return g.sensitivities[n]
}

func (g *Graph) ofExpression(n *Node) Sensitivity {
	value := n.Value()
	if value == nil {
		return Uncertain
	}
	answer := Plain
	for _, r := range n.References {
		answer = max(answer, g.Sensitivity(r))
	}
	Walk(value, func(syntax hclsyntax.Node, _ Place) {
		if call, ok := syntax.(*hclsyntax.FunctionCallExpr); ok && call.Name == "sensitive" {
			answer = max(answer, Uncertain)
		}
	})
	// Any other expression might drop the mark, or keep it on only a part.
	if _, isReference := value.(*hclsyntax.ScopeTraversalExpr); !isReference {
		return min(answer, Uncertain)
	}
	return answer
}
