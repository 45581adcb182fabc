package graph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
)

// Side is one of the two root modules after the split.
type Side int

// The sides.
const (
	Old Side = iota
	New
)

// Kind says what a node is.
type Kind int

// The kinds of node.
const (
	// Managed is a resource block.
	Managed Kind = iota
	// Data is a data, ephemeral or action block. It has no object of its own, so both sides can have it.
	Data
	Local
	Variable
	Output
	Provider
	Call
	// Input is one argument of a module call.
	Input
	Check
	// Refactoring is a moved, import or removed block.
	Refactoring
	// Backend is a backend or cloud block, in which OpenTofu allows variables and locals.
	Backend
)

// Node is something that a module declares.
type Node struct {
	Kind   Kind
	Module *Module
	// Name is the address within the module, such as var.region or provider.aws.east.
	Name string
	// Resource is set for Managed and Data.
	Resource addr.Resource
	// Declarations has several entries where override files add to a block, and none
	// for a provider configuration that is only implied.
	Declarations []model.Declaration
	References   []*Reference
	// ProviderType is the last part of the provider's source address, for a resource or a provider.
	ProviderType string
	// Functions lists the types of the providers whose functions the node calls.
	Functions []string
	// Child is what a Call calls.
	Child *Module
	// OldRootOnly marks a local whose value only the old root can compute, such as
	// basename(path.cwd). It crosses as an output, where any other local is copied.
	OldRootOnly bool
	// MayHoldWorkloads marks the call of an unread module whose name or inputs suggest workloads.
	MayHoldWorkloads bool

	// implicit holds what the node needs without a reference: a resource's provider,
	// the input that sets a variable, or the caller's provider that a module receives.
	implicit []*Node
	inputs   []*Node
	// undeclared holds the subjects of references that name no node. The iterators of
	// dynamic blocks are among them.
	undeclared []string
	// destination is the node that the to argument of a Refactoring names.
	destination *Node
	// cluster and workload say what the node is or, for a call, what is inside it.
	cluster, workload bool
	// onOtherCluster marks a workload of a cluster that is not in this state.
	onOtherCluster bool
	// inConnection marks a node on the way from a Kubernetes provider to its cluster.
	inConnection bool
	// takesKubernetes marks the call of an unread module that is known to use a Kubernetes provider.
	takesKubernetes bool

	// first, unless nil, is the same declaration in another call of a divided module, and stands for this one.
	first *Node
	// on says, for each Side, whether it has the node, and cause why it moves. Only a unit's count.
	on    [2]bool
	cause *Cause
}

// Address is the node's name from the root module.
func (n *Node) Address() string {
	if n.Module.Call == nil {
		return n.Name
	}
	return string(n.Module.Path) + "." + n.Name
}

// Label is the last part of the node's name.
func (n *Node) Label() string { return n.Name[strings.LastIndexByte(n.Name, '.')+1:] }

// Position gives the file and line of the node's declaration.
func (n *Node) Position() string {
	if len(n.Declarations) == 0 {
		return n.Module.Dir
	}
	return hcledit.Position(n.Declarations[0].Node.Range())
}

// Block returns the first block that declares the node, or nil.
func (n *Node) Block() *hclsyntax.Block {
	if len(n.Declarations) == 0 {
		return nil
	}
	return n.Declarations[0].Block()
}

// Argument returns an argument of the node's block with its file, minding overrides.
func (n *Node) Argument(name string) (found *hclsyntax.Attribute, file *hcledit.File) {
	for _, declaration := range n.Declarations {
		if block := declaration.Block(); block != nil && block.Body.Attributes[name] != nil {
			found = block.Body.Attributes[name]
			file = declaration.File
		}
	}
	return found, file
}

// Has reports whether the node's block sets an argument.
func (n *Node) Has(argument string) bool {
	attribute, _ := n.Argument(argument)
	return attribute != nil
}

// ConstantArgument returns the constant value of an argument, or "".
func (n *Node) ConstantArgument(argument string) string {
	if attribute, _ := n.Argument(argument); attribute != nil {
		return hcledit.Constant(attribute.Expr)
	}
	return ""
}

// Value returns the expression of a local, an input or an output, or nil.
func (n *Node) Value() hclsyntax.Expression {
	if attribute, _ := n.Argument("value"); attribute != nil {
		return attribute.Expr
	}
	if len(n.Declarations) == 0 {
		return nil
	}
	if attribute, ok := n.Declarations[len(n.Declarations)-1].Node.(*hclsyntax.Attribute); ok {
		return attribute.Expr
	}
	return nil
}

// Inputs lists a call's Input nodes.
func (n *Node) Inputs() []*Node { return slices.Clip(n.inputs) }

// visitWithCalls visits the node and each call around it.
func (n *Node) visitWithCalls(visit func(*Node)) {
	for ; n != nil; n = n.Module.Call {
		visit(n)
	}
}

// Repeats reports whether the node has count or for_each.
func (n *Node) Repeats() bool { return n.Has("count") || n.Has("for_each") }

// Switch returns the condition of OpenTofu's enabled argument, or "". A node that it switches off is null.
func (n *Node) Switch() string {
	condition := ""
	for _, declaration := range n.Declarations {
		if declaration.Block() == nil {
			continue
		}
		for _, lifecycle := range hcledit.Blocks(declaration.Block().Body, "lifecycle") {
			if enabled := lifecycle.Body.Attributes["enabled"]; enabled != nil {
				condition = declaration.File.Text(enabled.Expr.Range())
			}
		}
	}
	return condition
}

// MayBeAbsent reports whether count, for_each or enabled can keep the node's arguments from being evaluated.
func (n *Node) MayBeAbsent() bool {
	if n.Kind == Input {
		return n.Child.Call.MayBeAbsent()
	}
	return n.Repeats() || n.Switch() != ""
}

// MayBeNull reports whether a local's value could be null, going by its outermost expression.
func (n *Node) MayBeNull() bool {
	call, ok := n.Value().(*hclsyntax.FunctionCallExpr)
	return !ok || !slices.Contains([]string{"abspath", "basename", "concat", "flatten", "format", "replace"}, call.Name)
}

// On reports whether a side has the node after the split.
func (n *Node) On(side Side) bool { return n.unit().on[side] }

// Cause says why the node moves. It is nil for a node that stays or is copied.
func (n *Node) Cause() *Cause { return n.unit().cause }

// IsWorkload reports whether the node is a workload, or a call with one inside.
func (n *Node) IsWorkload() bool { return cmp.Or(n.first, n).workload }

// isMixed reports whether the node is a call with both a cluster and workloads inside.
func (n *Node) isMixed() bool { return n.Kind == Call && n.cluster && n.workload }

// unit returns the node that is placed as one with this node: the outermost call
// around it that is not divided, or else the node itself.
func (n *Node) unit() *Node {
	unit := n
	if n.Kind == Input && !n.Child.Divided {
		unit = n.Child.Call
	}
	for m := n.Module; m.Call != nil; m = m.Call.Module {
		if !m.Divided {
			unit = m.Call
		}
	}
	return cmp.Or(unit.first, unit)
}

// HoldsObjects reports whether the node stands for real objects, which only one
// state may hold.
func (n *Node) HoldsObjects() bool {
	if n.Kind == Call {
		return !n.Child.Divided && n.Child.holdsObjects
	}
	return n.Kind == Managed
}

// staysPut reports whether the node neither moves nor can be copied.
func (n *Node) staysPut() bool { return n.Cause() == nil && !n.isCopyable() }

func (n *Node) isCopyable() bool { return !n.HoldsObjects() && !n.OldRootOnly }

func (n *Node) isDividedCall() bool { return n.Kind == Call && n.Child.Divided }

func (n *Node) isDivisible() bool { return n.Kind == Call && !n.Child.Divided && n.Child.isEditable() }

// isRootBackend is false for the backend of a child module, which Terraform ignores.
func (n *Node) isRootBackend() bool { return n.Kind == Backend && n.Module.Call == nil }

func (n *Node) isKubernetes() bool { return n.Module.graph.IsKubernetes(n.ProviderType) }

// isAlias reports whether a provider's node is for a configuration other than the default one.
func (n *Node) isAlias() bool { return strings.Count(n.Name, ".") > 1 }

// hasConfiguration is false for a provider with no block, and for the empty block by
// which old modules receive their caller's configuration.
func (n *Node) hasConfiguration() bool {
	return slices.ContainsFunc(n.Module.Config().Providers, func(block *model.Provider) bool {
		return len(block.Body) > 0 && n.Module.Provider(block.ProviderRef) == n
	})
}

// isProxy reports whether a node only hands a provider to a module, which may have no use for it.
func (n *Node) isProxy() bool {
	isImplied := n.Module.Call != nil || len(n.Declarations) == 0
	return n.Kind == Provider && !n.hasConfiguration() && isImplied
}

// configuration follows a resource's provider up to the block that configures it.
func (n *Node) configuration() *Node {
	for len(n.implicit) > 0 {
		n = n.implicit[0]
	}
	return n
}

// Reason says in short why a node moves.
type Reason int

// The reasons.
const (
	// IsWorkload is the reason of a workload, and of a module that holds one.
	IsWorkload Reason = iota
	// TakesKubernetes is the reason of an unread module that is handed a Kubernetes provider, or published for one.
	TakesKubernetes
	// Depends is the reason of what takes a value from something that moves.
	Depends
	// OnlyUsed is the reason of what nothing uses but things that move.
	OnlyUsed
)

// Cause says why a node moves.
type Cause struct {
	Reason Reason
	// Other is the node that it depends on, or one that uses it.
	Other *Node
}
