package split

import (
	"maps"
	"path"
	"slices"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/split/imports"
	"github.com/plangate/plangate/internal/split/rewrite"
	"github.com/plangate/plangate/internal/text"
)

// page is what the templates of the README and the scripts see.
type page struct {
	*rewrite.Result
	// Out is the output folder, as a path from the top of the repository.
	Out            string
	OpenTofu       bool
	KeepsWorkloads bool
	MovesAWSAuth   bool

	Reasons []reason
	Lifts   []graph.Lift
	// Unread, MovedOutputs, NewVariables and MovedVariables hold names.
	Unread, MovedOutputs, NewVariables, MovedVariables []string

	// Moves is set for the state method, and Adoption for the import method.
	Moves    []graph.Move
	Adoption *imports.Adoption
}

type reason struct{ Address, Why string }

func newPage(g *graph.Graph, result *rewrite.Result) *page {
	p := &page{Result: result, KeepsWorkloads: g.KeepsWorkloads, Lifts: g.Lifts}
	p.OpenTofu = slices.ContainsFunc(g.Root.Files, func(f *hcledit.File) bool { return path.Ext(f.Name) == ".tofu" })
	for _, call := range g.Unread {
		p.Unread = append(p.Unread, call.Address())
	}
	for n := range g.Root.AllNodes() {
		isListed := n.Module.Divided && (n.HoldsObjects() || n.IsWorkload())
		if n.Cause() != nil && isListed {
			p.Reasons = append(p.Reasons, reason{n.Address(), explain(n)})
			p.MovesAWSAuth = p.MovesAWSAuth || n.IsAuthMap()
		}
	}
	for _, n := range g.Root.Nodes {
		switch {
		case !n.On(graph.New):
		case n.Kind == graph.Output:
			p.MovedOutputs = append(p.MovedOutputs, n.Label())
		case n.Kind == graph.Variable && n.On(graph.Old):
			p.NewVariables = append(p.NewVariables, n.Label())
		case n.Kind == graph.Variable:
			p.NewVariables = append(p.NewVariables, n.Label())
			p.MovedVariables = append(p.MovedVariables, n.Label())
		}
	}
	return p
}

// manifest returns what migrate needs to know of the split.
func (p *page) manifest() manifest.Manifest {
	root := manifest.Root{
		Old:             p.Old,
		New:             p.New,
		OpenTofu:        p.OpenTofu,
		KeepsWorkloads:  p.KeepsWorkloads,
		Reader:          p.Reader,
		WorkspaceSuffix: p.State.WorkspaceSuffix,
		Environments:    p.Environments,
	}
	for _, move := range p.Moves {
		root.Moves = append(root.Moves, move.Move)
	}
	m := manifest.Manifest{Roots: []manifest.Root{root}}
	for _, from := range slices.Sorted(maps.Keys(p.CopiedByScript)) {
		m.Copies = append(m.Copies, manifest.Copy{From: from, To: p.CopiedByScript[from]})
	}
	return m
}

func explain(n *graph.Node) string {
	switch cause := n.Cause(); {
	case cause.Reason == graph.Depends:
		other := cause.Other
		for !other.HoldsObjects() && other.Cause().Reason == graph.Depends {
			other = other.Cause().Other
		}
		return "It depends on " + text.Span(other.Address()) + "."
	case cause.Reason == graph.OnlyUsed:
		return "Only what moves uses it, such as " + text.Span(cause.Other.Address()) + "."
	case cause.Reason == graph.TakesKubernetes:
		return "It is not downloaded, and uses a Kubernetes provider."
	case n.Kind == graph.Call:
		return "It holds workloads and no cluster."
	}
	return "It is a workload."
}
