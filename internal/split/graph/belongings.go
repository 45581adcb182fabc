package graph

import (
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/catalog"
)

// This file decides on what is no workload, and takes no value from one. Such a resource
// stays, unless the catalogue says that it belongs to workloads and nothing else needs it.

// mayBelong reports whether the catalogue lets a resource, or all that is in a module, go with workloads.
func (n *Node) mayBelong() bool {
	belongings := catalog.BuiltinMigration().Belongings
	switch {
	case n.cluster || n.onOtherCluster:
		return false
	case n.Kind == Managed:
		return belongings.Has(n.Resource) && !n.Module.graph.options.Catalog.IsAccess(n.Resource)
	case n.Child.Opaque:
		return !n.Child.isUnread() && belongings.Modules.Match(n.Child.Source())
	}
	return !slices.ContainsFunc(n.Child.Nodes, func(inner *Node) bool {
		return inner.HoldsObjects() && !inner.mayBelong()
	})
}

// mayLeaveSomething reports whether a module that would move whole holds objects that might stay if it
// were divided: those that are no workload's, or that something else may need.
func (p *partition) mayLeaveSomething(n *Node) bool {
	if n.cause == nil || !n.isDivisible() || p.whole[n.Child.Dir] {
		return false
	}
	if n.holds(func(inner *Node) bool { return !inner.workload && !inner.mayBelong() }) {
		return true
	}
	isNoWorkload := func(other *Node) bool { return !other.workload }
	for user := range reach([]*Node{n}, func(n *Node) []*Node { return p.users[n] }, (*Node).isCopyable) {
		if user.HoldsObjects() && !user.workload {
			return n.holds(isNoWorkload)
		}
	}
	return false
}

// holds reports whether a call has objects that pass the test, in the modules that could be divided too.
func (n *Node) holds(test func(*Node) bool) bool {
	return slices.ContainsFunc(n.Child.Nodes, func(inner *Node) bool {
		if inner.isDivisible() {
			return inner.holds(test)
		}
		return inner.HoldsObjects() && test(inner)
	})
}

// draggingData lists the whole modules through which something that holds data comes to depend on a workload.
// Divided, they may show that it does not.
func (p *partition) draggingData() []*Node {
	var calls []*Node
	for _, n := range p.units {
		holdsData := n.holdsData()
		if n.isDivisible() {
			holdsData = n.holds((*Node).holdsData)
		}
		if n.cause == nil || !holdsData {
			continue
		}
		for other := n.cause.Other; other != nil; other = other.cause.Other {
			if other.isDivisible() {
				calls = append(calls, other)
			}
		}
	}
	return calls
}

// moveFollowers moves the lookups of what a workload makes, such as its load balancer. Only
// their depends_on shows that they take a value from it. It reports whether there were any.
func (p *partition) moveFollowers() bool {
	isLookup := func(n *Node) bool { return catalog.BuiltinMigration().Belongings.Lookups.Match(n.Resource.Kind()) }
	return p.moveWaiting(p.where(func(n *Node) bool { return n.Kind == Data && n.cause == nil && isLookup(n) }))
}

// moveWaiting moves those of the units that wait for something that moves, and reports whether there were any.
func (p *partition) moveWaiting(units []*Node) bool {
	var moved []*Node
	for _, n := range units {
		i := slices.IndexFunc(p.dependsOn[n], func(other *Node) bool { return other.cause != nil })
		if i >= 0 {
			n.cause = &Cause{Reason: Depends, Other: p.dependsOn[n][i]}
			moved = append(moved, n)
		}
	}
	p.moveUsers(moved)
	return len(moved) > 0
}

// moveBelongings moves what belongs to the moving resources alone, such as the random_password
// of a Helm release. It reports whether there was any.
func (p *partition) moveBelongings() bool {
	belongings := catalog.BuiltinMigration().Belongings
	isFree := p.freeToMove()
	movers := p.where(func(n *Node) bool { return n.cause != nil && n.Kind != Output && n.Kind != Check })
	usedByMovers := maps.Collect(reach(movers, p.uses, (*Node).isCopyable))

	taken := p.where(func(n *Node) bool { return usedByMovers[n] != nil && isFree(n) && n.mayBelong() })
	for _, g := range p.graphs {
		g.Kept = filter(taken, func(n *Node) bool { return n.Module.graph == g && p.wouldBeLost(n) })
	}
	taken = slices.DeleteFunc(taken, p.wouldBeLost)
	for _, n := range taken {
		n.cause = &Cause{Reason: OnlyUsed, Other: usedByMovers[n]}
	}
	p.moveUsers(taken)

	steps := p.where(func(n *Node) bool { return belongings.Steps.Match(n.Resource.Kind()) && isFree(n) })
	return p.moveWaiting(steps) || len(taken) > 0
}

// freeToMove returns a test for the resources that nothing holds in the old root.
func (p *partition) freeToMove() func(*Node) bool {
	migration := catalog.BuiltinMigration()
	isGrant := func(n *Node) bool { return migration.Belongings.Grants.Match(n.Resource.Kind()) }
	usesOrAwaits := func(n *Node) []*Node { return slices.Concat(p.uses(n), p.dependsOn[n]) }
	passesOn := func(n *Node) bool { return n.isCopyable() && n.cause == nil }
	staying := p.where((*Node).staysPut)
	held := maps.Collect(reach(staying, usesOrAwaits, passesOn))

	// A grant follows its identity, so it holds one only if something else holds the grant.
	others := slices.DeleteFunc(slices.Clone(staying), isGrant)
	heldIdentities := maps.Collect(reach(others, usesOrAwaits, func(n *Node) bool {
		return passesOn(n) || isGrant(n)
	}))

	// A credential, an endpoint or a role in aws-auth belongs with what it gives access to.
	entrances := p.where(func(n *Node) bool { return n.Kind == Provider || n.IsAuthMap() })
	givesAccess := maps.Collect(reach(entrances, p.uses, (*Node).isCopyable))

	return func(n *Node) bool {
		switch {
		case !n.HoldsObjects() || n.cause != nil || n.cluster || n.onOtherCluster:
			return false
		case migration.WritesFile(n.Resource):
			return held[n] == nil
		case givesAccess[n] != nil || n.inConnection:
			return false
		case migration.Belongings.Identities.Match(n.Resource.Kind()):
			return heldIdentities[n] == nil
		}
		return held[n] == nil
	}
}

// IsAuthMap reports whether the node is a workload, or a module of them, that names the aws-auth config map.
func (n *Node) IsAuthMap() bool {
	if !n.IsWorkload() || !n.HoldsObjects() {
		return false
	}
	return strings.Contains(n.Declarations[0].File.Text(n.Block().Range()), `aws-auth"`)
}

// holdsData reports whether deleting the node's objects would lose data or an address, as far as the catalogue knows.
func (n *Node) holdsData() bool {
	migration := catalog.BuiltinMigration()
	switch {
	case n.Kind == Call:
		return n.Child.Opaque && migration.ModulesWithData.Match(n.Child.Source())
	case n.Kind != Managed || n.isKubernetes():
		return false
	}
	return migration.TypesWithData.Match(n.Resource.Type)
}
