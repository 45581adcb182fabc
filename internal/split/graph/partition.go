package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/text"
)

// partition places the nodes. It starts with as few divided modules as it can, and
// divides one more each time that a whole module proves to belong on both sides.
func (g *Graph) partition() error {
	initial := map[*Node]*Cause{}
	for n := range g.Root.AllNodes() {
		initial[n] = n.Cause
		if n.isMixed() {
			if n.Child.uneditable != "" {
				return fmt.Errorf("%s holds a cluster and workloads, but %s", text.Span(n.Address()), n.Child.uneditable)
			}
			n.Child.Divided = true
		}
	}
	for {
		p := g.newPartition(initial)
		toDivide, err := p.run()
		if toDivide == nil {
			return err
		}
		toDivide.Divided = true
	}
}

// partition is one attempt, with a fixed set of divided modules.
type partition struct {
	*Graph
	// units are the nodes that are placed, each with all that is inside it.
	units []*Node
	// needs are the units without which a unit has no value, and users the reverse.
	needs, users map[*Node][]*Node
	// dependsOn are the targets of depends_on.
	dependsOn map[*Node][]*Node
	// mayNeed are the providers that a module whose content is not known could use.
	mayNeed map[*Node][]*Node
}

func (g *Graph) newPartition(initial map[*Node]*Cause) *partition {
	p := &partition{
		Graph:     g,
		needs:     map[*Node][]*Node{},
		users:     map[*Node][]*Node{},
		dependsOn: map[*Node][]*Node{},
		mayNeed:   map[*Node][]*Node{},
	}
	for n := range g.Root.AllNodes() {
		n.Cause = initial[n]
		n.on = [2]bool{}
		if n.unit() == n {
			p.units = append(p.units, n)
		}
		p.addEdges(n)
	}
	return p
}

func (p *partition) addEdges(n *Node) {
	unit := n.unit()
	if unit == n && n.Module.Call != nil {
		p.addNeed(n, n.Module.Call)
	}
	for _, needed := range n.implicit {
		if p.isUnusedDefault(n) {
			p.mayNeed[unit] = append(p.mayNeed[unit], needed.unit())
		} else {
			p.addNeed(unit, needed)
		}
	}
	for _, r := range n.References {
		switch {
		case r.Target == nil:
		case r.OrderOnly():
			p.dependsOn[unit] = append(p.dependsOn[unit], r.Target.unit())
		default:
			p.addNeed(unit, r.Target)
			for _, output := range r.Outputs() {
				p.addNeed(unit, output)
			}
		}
	}
	if n.Kind == Call && n.Child.Opaque {
		for _, provider := range n.Module.inheritable() {
			p.mayNeed[unit] = append(p.mayNeed[unit], provider.unit())
		}
	}
}

// isUnusedDefault reports whether a node is a Kubernetes provider that a whole module
// receives by default and has no workload for.
func (p *partition) isUnusedDefault(n *Node) bool {
	unit := n.unit()
	isDefaultProvider := n.Kind == Provider && p.isKubernetes(n) && !n.isAlias()
	if !isDefaultProvider || unit == n {
		return false
	}
	for inner := range unit.Child.AllNodes() {
		readsThroughIt := inner.Kind == Data && inner.ProviderType == n.ProviderType && inner.Module.Local
		if inner.onOtherCluster || readsThroughIt {
			return false
		}
	}
	return !unit.workload && !unit.onOtherCluster
}

func (p *partition) addNeed(unit, needed *Node) {
	needed = needed.unit()
	if needed != unit {
		p.needs[unit] = append(p.needs[unit], needed)
		p.users[needed] = append(p.users[needed], unit)
	}
}

// run places the units, or names a module that must be divided first.
func (p *partition) run() (toDivide *Module, err error) {
	for _, n := range p.units {
		if n.workload && !n.isDividedCall() {
			n.Cause = cmp.Or(n.Cause, &Cause{Reason: IsWorkload})
		}
	}
	p.moveUsers(p.where(func(n *Node) bool { return n.Cause != nil }))
	for _, n := range p.units {
		if n.cluster && n.Cause != nil {
			return p.explainCycle(n)
		}
	}
	for p.moveExclusiveDependencies() {
		// Each round can leave more resources with no user in the old root.
	}
	p.placeNew()
	p.placeOld()
	for _, n := range p.units {
		if n.destination != nil {
			n.on = n.destination.unit().on
		}
	}
	return p.checkCrossings()
}

func (n *Node) isDividedCall() bool { return n.Kind == Call && n.Child.Divided }

// moveUsers moves whatever takes a value from the units, directly or not.
func (p *partition) moveUsers(queue []*Node) {
	for ; len(queue) > 0; queue = queue[1:] {
		for _, user := range p.users[queue[0]] {
			if user.Cause == nil {
				user.Cause = &Cause{Reason: Depends, Other: queue[0]}
				queue = append(queue, user)
			}
		}
	}
}

// explainCycle refuses a cluster that needs a workload, unless dividing a module
// on the way could show that it does not.
func (p *partition) explainCycle(cluster *Node) (*Module, error) {
	var chain []string
	for n := cluster; n != nil; n = n.Cause.Other {
		if n.isDivisible() {
			return n.Child, nil
		}
		chain = append(chain, text.Span(n.Address()))
	}
	return nil, fmt.Errorf("%s: %w: %s. Give the cluster that value some other way, such as a variable or a local",
		cluster.Position(), ErrCycle, strings.Join(chain, " → "))
}

func (n *Node) isDivisible() bool {
	return n.Kind == Call && !n.Child.Divided && n.Child.isEditable()
}

// reach returns what the units need, each with a unit that leads to it. It goes
// on only through the units that pass the test.
func reach(from []*Node, edges func(*Node) []*Node, through func(*Node) bool) map[*Node]*Node {
	reached := map[*Node]*Node{}
	for _, start := range from {
		for queue := []*Node{start}; len(queue) > 0; queue = queue[1:] {
			for _, next := range edges(queue[0]) {
				if reached[next] == nil {
					reached[next] = start
					if through(next) {
						queue = append(queue, next)
					}
				}
			}
		}
	}
	return reached
}

func (p *partition) where(test func(*Node) bool) []*Node { return filter(p.units, test) }

// staysPut reports whether the node neither moves nor can be copied.
func (n *Node) staysPut() bool { return n.Cause == nil && !n.isCopyable() }

func (n *Node) isCopyable() bool { return !n.HoldsObjects() && !n.OldRootOnly }

// moveExclusiveDependencies moves the resources that only moving ones use, such as the
// random_password of a Helm release. It reports whether there were any.
func (p *partition) moveExclusiveDependencies() bool {
	movers := p.where(func(n *Node) bool { return n.Cause != nil && n.Kind != Output && n.Kind != Check })
	needs := func(n *Node) []*Node { return p.needs[n] }
	needsOrWaits := func(n *Node) []*Node { return slices.Concat(p.needs[n], p.dependsOn[n]) }
	usedByMovers := reach(movers, needs, (*Node).isCopyable)
	usedByOthers := reach(p.where((*Node).staysPut), needsOrWaits, func(n *Node) bool {
		return n.isCopyable() && n.Cause == nil
	})
	// A credential or an endpoint belongs with what it gives access to.
	providers := p.where(func(n *Node) bool { return n.Kind == Provider })
	usedByProviders := reach(providers, needs, (*Node).isCopyable)

	taken := p.where(func(n *Node) bool {
		isExclusive := n.HoldsObjects() && n.Cause == nil && usedByMovers[n] != nil && usedByOthers[n] == nil
		givesAccess := (usedByProviders[n] != nil || n.inConnection) && !catalog.BuiltinMigration().WritesFile(n.Resource)
		return isExclusive && !givesAccess && !p.belongsWithCluster(n)
	})
	p.Kept = filter(taken, p.wouldBeLost)
	taken = slices.DeleteFunc(taken, p.wouldBeLost)
	for _, n := range taken {
		n.Cause = &Cause{Reason: OnlyUsed, Other: usedByMovers[n]}
	}
	p.moveUsers(taken)
	return len(taken) > 0
}

// wouldBeLost reports whether the node has a generated value, which an import cannot carry over.
func (p *partition) wouldBeLost(n *Node) bool {
	return p.options.Imports && catalog.BuiltinMigration().Import(n.Resource.Type).Generated
}

func (p *partition) belongsWithCluster(n *Node) bool {
	migration := catalog.BuiltinMigration()
	switch {
	case n.cluster || n.onOtherCluster:
		return true
	case n.Kind == Managed:
		known := p.options.Catalog
		return migration.Stays(n.Resource) || known.Cluster(n.Resource) != nil || known.IsAccess(n.Resource)
	case n.Child.Opaque:
		return n.Child.stub == nil || migration.ModulesThatStay.Match(n.Child.Source())
	}
	return slices.ContainsFunc(n.Child.Nodes, func(inner *Node) bool {
		return (inner.Kind == Managed || inner.Kind == Call) && p.belongsWithCluster(inner)
	})
}

// placeNew gives the new root what moves, and a copy of all that it needs and that can be copied.
func (p *partition) placeNew() {
	usedByOthers := reach(p.where((*Node).staysPut), func(n *Node) []*Node { return p.needs[n] }, (*Node).isCopyable)
	moving := p.where(func(n *Node) bool {
		isUnused := n.Kind == Provider && n.hasConfiguration() && p.isKubernetes(n) && len(p.users[n]) == 0
		followsWorkloads := isUnused && usedByOthers[n] == nil && !p.KeepsWorkloads
		return n.Cause != nil || followsWorkloads
	})
	for _, n := range p.units {
		if n.destination != nil && n.destination.unit().Cause != nil {
			moving = append(moving, n)
		}
	}
	for _, n := range moving {
		n.on[New] = true
	}
	for n := range reach(moving, p.neededInNew, (*Node).isCopyable) {
		n.on[New] = n.on[New] || n.isCopyable()
	}
}

// neededInNew lists what a unit needs in the new root. Of a divided module that it refers
// to, it needs only the outputs whose values do not cross from the old root.
func (p *partition) neededInNew(n *Node) []*Node {
	var needed []*Node
	for _, other := range slices.Concat(p.needs[n], p.mayNeed[n]) {
		isChildOutput := other.Module.Call != nil && other.Module.Call.Module == n.Module && other.Kind == Output
		isChildCall := other.isDividedCall() && other.Module == n.Module
		if !isChildOutput && !isChildCall {
			needed = append(needed, other)
		}
	}
	for _, member := range append(n.wholeInputs(), n) {
		for _, r := range member.References {
			if r.takesValue() && r.Target.isDividedCall() && !r.Crosses() {
				needed = append(needed, r.Target)
				needed = append(needed, r.Outputs()...)
			}
		}
	}
	return needed
}

// wholeInputs lists the inputs of a call that is not divided.
func (n *Node) wholeInputs() []*Node {
	if n.isDividedCall() {
		return nil
	}
	return n.Inputs()
}

// placeOld gives the old root what does not move, except what only the new root uses.
func (p *partition) placeOld() {
	kept := p.where(func(n *Node) bool {
		// A removed block needs the provider of the objects that it forgets.
		isNeededToForget := p.options.Imports && n.Kind == Provider && n.hasConfiguration() && n.Cause == nil
		// Nothing is lost: what the new root does not take remains, used or not.
		isLeftOver := !n.on[New] && !n.isProxy()
		return n.staysPut() || isNeededToForget || isLeftOver
	})
	for _, r := range p.Crossings() {
		kept = append(kept, r.Target)
		if r.Target.isDividedCall() {
			kept = append(kept, r.Outputs()...)
		}
	}
	neededInOld := func(n *Node) []*Node {
		possible := slices.DeleteFunc(slices.Clone(p.mayNeed[n]), p.isKubernetes)
		awaited := filter(p.dependsOn[n], func(other *Node) bool { return other.Kind != Provider })
		return slices.Concat(p.needs[n], possible, awaited)
	}
	stays := func(n *Node) bool { return n.Cause == nil }
	for _, n := range kept {
		n.on[Old] = true
	}
	for n := range reach(kept, neededInOld, stays) {
		n.on[Old] = n.on[Old] || stays(n)
	}
}

// isProxy reports whether a node only hands a provider to a module, which may have no use for it.
func (n *Node) isProxy() bool {
	return n.Kind == Provider && !n.hasConfiguration() && (n.Module.Call != nil || len(n.Declarations) == 0)
}
