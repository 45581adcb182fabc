package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/text"
)

// partition is one attempt to place the nodes, with a fixed set of divided modules.
type partition struct {
	graphs
	// whole holds the folders of the modules that are divided only if they must be.
	whole map[string]bool
	// units are the nodes that are placed, each with all that is inside it.
	units []*Node
	// needs are the units without which a unit has no value, and users the reverse. Its
	// references to divided modules are in intoCalls instead, since either half may serve them.
	needs, users map[*Node][]*Node
	intoCalls    map[*Node][]*Reference
	// dependsOn are the targets of depends_on.
	dependsOn map[*Node][]*Node
	// mayNeed are the providers that a module whose content is not known could use.
	mayNeed map[*Node][]*Node
}

func (all graphs) newPartition(whole map[string]bool) *partition {
	p := &partition{
		graphs:    all,
		whole:     whole,
		needs:     map[*Node][]*Node{},
		users:     map[*Node][]*Node{},
		intoCalls: map[*Node][]*Reference{},
		dependsOn: map[*Node][]*Node{},
		mayNeed:   map[*Node][]*Node{},
	}
	all.shareMarks()
	for n := range all.nodes() {
		n.cause = nil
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
	if n.Module.Divided && n.Module.Call != nil {
		p.addNeed(unit, n.Module.Call)
	}
	for _, needed := range n.implicit {
		if n.isUnusedDefault() {
			p.mayNeed[unit] = append(p.mayNeed[unit], needed.unit())
		} else {
			p.addNeed(unit, needed)
		}
	}
	for _, r := range n.References {
		if r.Target != nil {
			p.addReference(unit, r)
		}
	}
	if n.Kind == Call && n.Child.Opaque {
		for _, provider := range n.Module.defaultProviders() {
			p.mayNeed[unit] = append(p.mayNeed[unit], provider.unit())
		}
	}
}

func (p *partition) addReference(unit *Node, r *Reference) {
	if r.Target.isDividedCall() {
		p.intoCalls[unit] = append(p.intoCalls[unit], r)
	}
	for _, target := range r.targets() {
		switch {
		case r.OrderOnly():
			p.dependsOn[unit] = append(p.dependsOn[unit], target)
		case r.Target.isDividedCall():
			p.users[target] = append(p.users[target], unit)
		default:
			p.addNeed(unit, target)
		}
	}
}

// targets lists the units that a reference leads to. Waiting for a whole module is not reading its outputs.
func (r *Reference) targets() []*Node {
	targets := []*Node{r.Target.unit()}
	if !r.Target.isDividedCall() || r.waitsForWhole() {
		return targets
	}
	for _, output := range r.Outputs() {
		targets = append(targets, output.unit())
	}
	return targets
}

// isUnusedDefault reports whether a node is a Kubernetes provider that a whole module
// receives by default and has no workload for.
func (n *Node) isUnusedDefault() bool {
	isDefaultProvider := n.Kind == Provider && n.isKubernetes() && !n.isAlias()
	if !isDefaultProvider || n.Module.Divided {
		return false
	}
	unit := n.unit()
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

// uses lists the units that a unit takes a value from.
func (p *partition) uses(n *Node) []*Node {
	used := slices.Clone(p.needs[n])
	for _, r := range p.intoCalls[n] {
		if r.takesValue() {
			used = append(used, r.targets()...)
		}
	}
	return used
}

func (p *partition) where(test func(*Node) bool) []*Node { return filter(p.units, test) }

func modulesOf(calls []*Node) []*Module {
	var modules []*Module
	for _, call := range calls {
		modules = append(modules, call.Child)
	}
	return modules
}

// run places the units, or names the modules that must be divided first.
func (p *partition) run() (toDivide []*Module, err error) {
	if mixed := p.where(func(n *Node) bool { return n.isMixed() && !n.Child.Divided }); len(mixed) > 0 {
		return modulesOf(mixed), nil
	}
	workloads := p.where(func(n *Node) bool { return n.workload && !n.isDividedCall() })
	for _, n := range workloads {
		n.cause = &Cause{Reason: IsWorkload}
		if n.takesKubernetes {
			n.cause.Reason = TakesKubernetes
		}
	}
	p.moveUsers(workloads)
	for p.moveFollowers() {
		// What moves in one round may have followers of its own.
	}
	if doubtful := append(p.where(p.mayLeaveSomething), p.draggingData()...); len(doubtful) > 0 {
		return modulesOf(doubtful), nil
	}
	for _, n := range p.units {
		if n.cluster && n.cause != nil {
			return p.explainCycle(n)
		}
	}
	for p.moveBelongings() {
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

// moveUsers moves whatever takes a value from the units, directly or not.
func (p *partition) moveUsers(queue []*Node) {
	for ; len(queue) > 0; queue = queue[1:] {
		for _, user := range p.users[queue[0]] {
			if user.cause == nil {
				user.cause = &Cause{Reason: Depends, Other: queue[0]}
				queue = append(queue, user)
			}
		}
	}
}

// explainCycle refuses a cluster that needs a workload, unless dividing a module
// on the way could show that it does not.
func (p *partition) explainCycle(cluster *Node) ([]*Module, error) {
	var chain []string
	for n := cluster; n != nil; n = n.cause.Other {
		if n.isDivisible() {
			return []*Module{n.Child}, nil
		}
		chain = append(chain, text.Span(n.Address()))
	}
	return nil, fmt.Errorf("%s: %w: %s. Give the cluster that value some other way, such as a variable or a local",
		cluster.Position(), ErrCycle, strings.Join(chain, " → "))
}

// placeNew gives the new root what moves, and a copy of all that it needs and that can be copied.
func (p *partition) placeNew() {
	usedByOthers := maps.Collect(reach(p.where((*Node).staysPut), p.uses, (*Node).isCopyable))
	moving := p.where(func(n *Node) bool {
		isUnused := n.Kind == Provider && n.hasConfiguration() && n.isKubernetes() && len(p.users[n]) == 0
		followsWorkloads := isUnused && usedByOthers[n] == nil && !n.Module.graph.KeepsWorkloads
		followsDestination := n.destination != nil && n.destination.Cause() != nil
		return n.cause != nil || n.isRootBackend() || followsWorkloads || followsDestination
	})
	for _, n := range moving {
		n.on[New] = true
	}
	for n := range reach(moving, p.neededInNew, (*Node).isCopyable) {
		n.on[New] = n.on[New] || n.isCopyable()
	}
}

// neededInNew lists what a unit needs in the new root. Of a divided module that it refers
// to, it needs only the outputs that do not cross from the old root, or that keep an order.
func (p *partition) neededInNew(n *Node) []*Node {
	needed := slices.Concat(p.needs[n], p.mayNeed[n])
	for _, r := range p.intoCalls[n] {
		isLocal := r.takesValue() && !r.Crosses()
		keepsOrder := r.OrderOnly() && !r.waitsForWhole() && slices.ContainsFunc(r.Outputs(), (*Node).waitsForMover)
		if isLocal || keepsOrder {
			needed = append(needed, r.targets()...)
		}
	}
	return needed
}

// placeOld gives the old root what does not move, except what only the new root uses.
func (p *partition) placeOld() {
	kept := p.where(func(n *Node) bool {
		// A removed block needs the provider of the objects that it forgets.
		isNeededToForget := p.isByImport() && n.Kind == Provider && n.hasConfiguration() && n.cause == nil
		// Nothing is lost: what the new root does not take remains, used or not.
		isLeftOver := !n.on[New] && !n.isProxy()
		return n.staysPut() || n.isRootBackend() || isNeededToForget || isLeftOver
	})
	for _, g := range p.graphs {
		for _, r := range g.Crossings() {
			kept = append(kept, r.targets()...)
		}
	}
	stays := func(n *Node) bool { return n.cause == nil }
	for _, n := range kept {
		n.on[Old] = true
	}
	for n := range reach(kept, p.neededInOld, stays) {
		n.on[Old] = n.on[Old] || stays(n)
	}
}

func (p *partition) neededInOld(n *Node) []*Node {
	possible := p.mayNeed[n]
	if !n.mayNeedKubernetes() {
		possible = filter(possible, func(provider *Node) bool { return !provider.isKubernetes() })
	}
	awaited := filter(p.dependsOn[n], func(other *Node) bool { return other.Kind != Provider })
	return slices.Concat(p.uses(n), possible, awaited)
}

// mayNeedKubernetes reports whether a node is, or holds, an unread module that may have workloads.
func (n *Node) mayNeedKubernetes() bool {
	if n.Kind != Call || n.Child.Divided {
		return false
	}
	return n.MayHoldWorkloads || slices.ContainsFunc(n.Child.Nodes, (*Node).mayNeedKubernetes)
}

func (p *partition) isByImport() bool { return p.graphs[0].options.Imports }

// wouldBeLost reports whether the node has a generated value, which an import cannot carry over.
func (p *partition) wouldBeLost(n *Node) bool {
	return p.isByImport() && catalog.BuiltinMigration().Import(n.Resource.Type).Generated
}
