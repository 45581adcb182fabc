package identity

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// resolveLookup follows the name that a lookup is given:
//
//	data "aws_eks_cluster" "main" { name = module.eks.cluster_name }
func (l *Linker) resolveLookup(self Source) []Source {
	o := self.Object
	platform := l.catalog.Lookup(o.Addr)
	origins := o.Arguments(platform.Names)
	if len(platform.Names) == 0 {
		origins = o.Argument(nil)
	}
	naming := l.Resolve(origins)
	id := identify(platform, o.Attribute)
	id.variables = eval.UnsetVariables(origins)

	// A name that is built from a cluster's can still be that of another.
	mayBeThatCluster := func(s Source) bool {
		if !isCluster(s) {
			return false
		}
		other := l.identityOf(s.Cluster)
		return other.platform != platform || len(other.endpoints) == 0 || relate(id, other) != different
	}
	if found := through(o, naming, mayBeThatCluster); len(found) > 0 {
		return found
	}

	self.lookup = &id
	sources := append(l.awaitedModules(o, id), self)
	if len(platform.Names) > 0 {
		sources = append(sources, makers(through(o, naming, isOtherManaged))...)
	}
	if len(id.endpoints) > 0 || len(eval.Texts(id.names...)) > 0 {
		return sources
	}
	l.nameFromSources(&id, naming)
	return append(through(o, naming, isGap), sources...)
}

// makers marks the managed resources that give a lookup its name. A CloudFormation
// stack or Cloud Composer makes a cluster that no cluster resource shows.
func makers(sources []Source) []Source {
	// A resource that a pass-through resource only waits for does not name anything.
	sources = slices.DeleteFunc(sources, func(s Source) bool { return s.Loose && len(s.Attribute) == 0 })
	for i := range sources {
		sources[i].makesCluster = true
	}
	return sources
}

// nameFromSources completes the identity of a lookup whose name was not evaluated.
func (l *Linker) nameFromSources(id *identity, naming []Source) {
	id.fromOtherState = l.fromOtherState(naming)
	var names []cty.Value
	for _, s := range naming {
		if isLookup(s) && s.lookup.platform == id.platform {
			*id = *s.lookup
		}
		if s.Kind == eval.Literal && !s.Ingredient && !s.Loose {
			names = append(names, stringValues(eval.Texts(s.Value))...)
		}
	}
	if len(names) > 0 && len(names) == len(naming) {
		id.names = names
	}
}

// fromOtherState reports whether the sources are another state's outputs, with
// at most constants beside them.
func (l *Linker) fromOtherState(sources []Source) bool {
	isAnythingElse := func(s Source) bool { return !l.isOtherState(s) && s.Kind != eval.Literal }
	return slices.ContainsFunc(sources, l.isOtherState) && !slices.ContainsFunc(sources, isAnythingElse)
}

func (l *Linker) isOtherState(s Source) bool {
	return s.Kind == eval.OtherState || (s.Kind == eval.Resource && l.catalog.OtherStates.Has(s.Object.Addr))
}

// awaitedModules returns the unread modules that a lookup waits for, and that may
// well make the cluster: their source suggests one, or they are given its name.
//
//	data "aws_eks_cluster" "main" {
//	  name       = var.name
//	  depends_on = [module.cluster]
//	}
func (l *Linker) awaitedModules(lookup eval.Object, id identity) []Source {
	if l.options.CertainOnly {
		return nil
	}
	var sources []Source
	for _, node := range lookup.WaitsFor() {
		module, isModule := node.Module()
		if !isModule || module.Module.Basis != model.Missing {
			continue
		}
		if l.catalog.ModuleHint.Match(module.Call.Source) || isGivenName(module, id) {
			origin := eval.Origin{Kind: eval.Module, Name: string(module.Path), Value: cty.DynamicVal}
			sources = append(sources, Source{Origin: origin})
		}
	}
	return through(lookup, sources, anySource)
}

func isGivenName(module *eval.Scope, id identity) bool {
	env := module.CallEnv()
	for _, input := range module.Call.Body() {
		name, known := eval.Text(env.Value(input))
		if known && Overlap([]string{name}, eval.Texts(id.names...)) {
			return true
		}
		if !known && Overlap(eval.UnsetVariables(env.Origins(input, nil)), id.variables) {
			return true
		}
	}
	return false
}
