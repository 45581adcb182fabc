package graph

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
)

// whole returns the local, variable or output whose whole value the reference reads, or nil.
func (r *Reference) whole() *Node {
	outputs := r.Outputs()
	switch {
	case !r.takesValue() || r.Splat != nil:
	case r.Target.Kind == Local || r.Target.Kind == Variable:
		if len(r.Path) == 0 {
			return r.Target
		}
	case len(r.Path) == 1 && len(outputs) == 1:
		return outputs[0]
	}
	return nil
}

// onlyReference returns the reference that is all of a node's value, or nil.
func (n *Node) onlyReference() *Reference {
	value, isReference := n.Value().(*hclsyntax.ScopeTraversalExpr)
	for _, r := range n.References {
		if isReference && r.SubjectRange.Start == value.Range().Start {
			return r
		}
	}
	return nil
}

// chain lists the nodes that hand a reference's value on unchanged, from the reference to where it is made.
// It ends at the variables beside the reference, since each caller or environment may give them another value.
func (r *Reference) chain() []*Node {
	previous := func(n *Node) []*Node {
		if n.Kind == Variable && n.Module != r.From.Module {
			return n.implicit
		}
		if inner := n.onlyReference(); inner != nil && inner.whole() != nil {
			return []*Node{inner.whole()}
		}
		return nil
	}
	if r.whole() == nil {
		return nil
	}
	chain := []*Node{r.whole()}
	for n := range reach(chain, previous, anyNode) {
		chain = append(chain, n)
	}
	return chain
}

func (n *Node) variableType() string {
	if attribute, file := n.Argument("type"); attribute != nil && n.Kind == Variable {
		return file.Text(attribute.Expr.Range())
	}
	return ""
}

// Constant returns the string that the reference reads, if the repository's own code fixes it,
// and the node in which that string is written.
func (r *Reference) Constant() (string, *Node) {
	chain := r.chain()
	mayDiffer := func(n *Node) bool {
		isConverted := !slices.Contains([]string{"", "string", "any"}, n.variableType())
		isRepeated := n.Module != r.From.Module && n.Module.Call.MayBeAbsent()
		return isConverted || isRepeated || !n.Module.Local || n.Has("sensitive")
	}
	if len(chain) == 0 || slices.ContainsFunc(chain, mayDiffer) {
		return "", nil
	}
	last := chain[len(chain)-1]
	value := last.Value()
	if fallback, _ := last.Argument("default"); fallback != nil && last.Module != r.From.Module {
		value = fallback.Expr
	}
	if _, isString := value.(*hclsyntax.TemplateExpr); !isString {
		return "", nil
	}
	return hcledit.Constant(value), last
}

var setFunctions = []string{"toset", "setunion", "setintersection", "setsubtract", "fileset"}

// IsSet reports whether the reference is known to read a set.
func (r *Reference) IsSet() bool {
	if r.readsSetAttribute() {
		return true
	}
	for _, n := range r.chain() {
		call, isCall := n.Value().(*hclsyntax.FunctionCallExpr)
		switch kind := n.variableType(); {
		case kind != "" && kind != "any":
			return strings.HasPrefix(kind, "set(")
		case isCall:
			return slices.Contains(setFunctions, call.Name)
		case n.onlyReference() != nil && n.onlyReference().readsSetAttribute():
			return true
		}
	}
	return false
}

func (r *Reference) readsSetAttribute() bool {
	isOneValue := r.takesValue() && r.Splat == nil
	return isOneValue && catalog.BuiltinMigration().IsSet(r.Target.Resource, addr.PathOf(r.Path))
}

// FeedsForEach reports whether the value goes unchanged into the for_each of a resource or a
// module, which takes only a map or a set.
func (r *Reference) FeedsForEach() bool {
	// passedOn holds the references that hand on each node's whole value.
	passedOn := map[*Node][]*Reference{}
	// receivers holds the nodes whose own value each node's may become.
	receivers := map[*Node][]*Node{}
	for n := range r.From.Module.graph.Root.AllNodes() {
		if n.Kind == Variable && len(n.implicit) > 0 {
			receivers[n.implicit[0]] = append(receivers[n.implicit[0]], n)
		}
		for _, other := range n.References {
			if giver := other.whole(); giver != nil && other.isPassedOn() {
				passedOn[giver] = append(passedOn[giver], other)
				receivers[giver] = append(receivers[giver], n)
			}
		}
	}
	references := append([]*Reference{r}, passedOn[r.From]...)
	for n := range reach([]*Node{r.From}, func(n *Node) []*Node { return receivers[n] }, anyNode) {
		references = append(references, passedOn[n]...)
	}
	return r.isPassedOn() && slices.ContainsFunc(references, func(other *Reference) bool {
		return other.Argument() == "for_each" && !other.InBlock("dynamic")
	})
}

// isPassedOn reports whether the reference can be the value of the argument that holds it.
func (r *Reference) isPassedOn() bool {
	for _, outer := range slices.Backward(r.Place) {
		switch outer := outer.(type) {
		case *hclsyntax.Attribute:
			return true
		case *hclsyntax.ParenthesesExpr:
		case *hclsyntax.ConditionalExpr:
			if outer.Condition.Range().Overlaps(r.SubjectRange) {
				return false
			}
		case *hclsyntax.IndexExpr, *hclsyntax.RelativeTraversalExpr:
			if !r.Keyed || outer.Range().End.Byte > r.Path.SourceRange().End.Byte {
				return false
			}
		case *hclsyntax.FunctionCallExpr:
			if outer.Name != "try" && outer.Name != "coalesce" {
				return false
			}
		default:
			return false
		}
	}
	return false
}
