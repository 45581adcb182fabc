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
	seeded := map[*Node]*Cause{}
	for n := range g.Root.AllNodes() {
		seeded[n] = n.Cause
		if n.Kind == Call && n.cluster && n.workload {
			if n.Child.uneditable != "" {
				return fmt.Errorf("%s holds a cluster and workloads, but %s", text.Span(n.Address()), n.Child.uneditable)
			}
			n.Child.Divided = true
		}
	}
	for {
		p := g.newPartition(seeded)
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
	// waits are the targets of depends_on.
	waits map[*Node][]*Node
	// mayNeed are the providers that a module whose content is not known could use.
	mayNeed map[*Node][]*Node
}

func (g *Graph) newPartition(seeded map[*Node]*Cause) *partition {
	p := &partition{
		Graph: g,
		needs: map[*Node][]*Node{}, users: map[*Node][]*Node{}, waits: map[*Node][]*Node{}, mayNeed: map[*Node][]*Node{},
	}
	for n := range g.Root.AllNodes() {
		n.Cause = seeded[n]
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
	for _, link := range n.links {
		if p.isIdle(n) {
			p.mayNeed[unit] = append(p.mayNeed[unit], link.unit())
		} else {
			p.addNeed(unit, link)
		}
	}
	for _, r := range n.References {
		switch {
		case r.Target == nil:
		case r.OrderOnly():
			p.waits[unit] = append(p.waits[unit], r.Target.unit())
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

// isIdle reports whether a node is a Kubernetes provider that a whole module
// receives by default and has no workload for.
func (p *partition) isIdle(n *Node) bool {
	unit := n.unit()
	if n.Kind != Provider || unit == n || !p.isKubernetes(n) || n.isAlias() {
		return false
	}
	for inner := range unit.Child.AllNodes() {
		if inner.elsewhere || (inner.Kind == Data && inner.ProviderType == n.ProviderType && inner.Module.Local) {
			return false
		}
	}
	return !unit.workload && !unit.elsewhere
}

func (p *partition) addNeed(unit, needed *Node) {
	if needed = needed.unit(); needed != unit {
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
	p.spread(slices.DeleteFunc(slices.Clone(p.units), func(n *Node) bool { return n.Cause == nil }))
	for _, n := range p.units {
		if n.cluster && n.Cause != nil {
			return p.explainCycle(n)
		}
	}
	for p.takeWhatOnlyMoversUse() {
	}
	p.placeNew()
	p.placeOld()
	for _, n := range p.units {
		if n.subject != nil {
			n.on = n.subject.unit().on
		}
	}
	return p.checkCrossings()
}

func (n *Node) isDividedCall() bool { return n.Kind == Call && n.Child.Divided }

// spread moves whatever takes a value from the units.
func (p *partition) spread(queue []*Node) {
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
	return n.Kind == Call && !n.Child.Divided && n.Child.Local && !n.Child.Opaque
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

func (p *partition) where(test func(*Node) bool) []*Node {
	return slices.DeleteFunc(slices.Clone(p.units), func(n *Node) bool { return !test(n) })
}

func (n *Node) staysPut() bool { return n.Cause == nil && (n.HoldsObjects() || n.Pinned) }

func (n *Node) isCopyable() bool { return !n.HoldsObjects() && !n.Pinned }

// takeWhatOnlyMoversUse moves one more layer of such resources, and reports whether there was one.
func (p *partition) takeWhatOnlyMoversUse() bool {
	movers := p.where(func(n *Node) bool { return n.Cause != nil && n.Kind != Output && n.Kind != Check })
	needs := func(n *Node) []*Node { return p.needs[n] }
	needsOrWaits := func(n *Node) []*Node { return slices.Concat(p.needs[n], p.waits[n]) }
	usedByMovers := reach(movers, needs, (*Node).isCopyable)
	usedByOthers := reach(p.where((*Node).staysPut), needsOrWaits, func(n *Node) bool {
		return n.isCopyable() && n.Cause == nil
	})
	// A credential or an endpoint belongs with what it gives access to.
	providers := p.where(func(n *Node) bool { return n.Kind == Provider })
	configures := reach(providers, needs, (*Node).isCopyable)

	taken := p.where(func(n *Node) bool {
		isFree := n.HoldsObjects() && n.Cause == nil && usedByMovers[n] != nil && usedByOthers[n] == nil
		givesAccess := (configures[n] != nil || n.connects) && !catalog.BuiltinMigration().WritesFile(n.Resource)
		return isFree && !givesAccess && !p.belongsWithCluster(n)
	})
	p.Kept = slices.DeleteFunc(slices.Clone(taken), func(n *Node) bool { return !p.wouldBeLost(n) })
	taken = slices.DeleteFunc(taken, p.wouldBeLost)
	for _, n := range taken {
		n.Cause = &Cause{Reason: OnlyUsed, Other: usedByMovers[n]}
	}
	p.spread(taken)
	return len(taken) > 0
}

func (p *partition) wouldBeLost(n *Node) bool {
	return p.options.Imports && catalog.BuiltinMigration().Import(n.Resource.Type).Generated
}

func (p *partition) belongsWithCluster(n *Node) bool {
	migration := catalog.BuiltinMigration()
	switch {
	case n.cluster || n.elsewhere:
		return true
	case n.Kind == Managed:
		return migration.Stays(n.Resource) || p.catalog.Cluster(n.Resource) != nil || p.catalog.IsAccess(n.Resource)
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
		isSpare := n.Kind == Provider && n.configures() && p.isKubernetes(n) && len(p.users[n]) == 0
		return n.Cause != nil || (isSpare && usedByOthers[n] == nil && !p.KeepsWorkloads)
	})
	for _, n := range p.units {
		if n.subject != nil && n.subject.unit().Cause != nil {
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

// neededInNew leaves out the outputs of a divided module that the old root can pass on.
func (p *partition) neededInNew(n *Node) []*Node {
	var needed []*Node
	for _, other := range slices.Concat(p.needs[n], p.mayNeed[n]) {
		isChild := other.Module.Call != nil && other.Module.Call.Module == n.Module && other.Kind == Output
		isCall := other.isDividedCall() && other.Module == n.Module
		if !isChild && !isCall {
			needed = append(needed, other)
		}
	}
	for _, member := range append(n.wholeInputs(), n) {
		for _, r := range member.References {
			if !r.OrderOnly() && r.Target != nil && r.Target.isDividedCall() && !r.Crosses() {
				needed = append(append(needed, r.Target), r.Outputs()...)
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

// placeOld keeps what does not move, but for what only the new root has a use for.
func (p *partition) placeOld() {
	kept := p.where(func(n *Node) bool {
		forgets := p.options.Imports && n.Kind == Provider && n.configures() && n.Cause == nil
		// Nothing is lost: what the new root does not take remains, used or not.
		return n.staysPut() || forgets || (!n.on[New] && !p.isSpareProxy(n))
	})
	for _, r := range p.Crossings() {
		kept = append(kept, r.Target)
		if r.Target.isDividedCall() {
			kept = append(kept, r.Outputs()...)
		}
	}
	neededInOld := func(n *Node) []*Node {
		possible := slices.DeleteFunc(slices.Clone(p.mayNeed[n]), p.isKubernetes)
		awaited := slices.DeleteFunc(slices.Clone(p.waits[n]), func(other *Node) bool { return other.Kind == Provider })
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

// isSpareProxy reports whether a node only hands a provider to a module, which may have no use for it.
func (p *partition) isSpareProxy(n *Node) bool {
	return n.Kind == Provider && !n.configures() && (n.Module.Call != nil || len(n.Pieces) == 0)
}
