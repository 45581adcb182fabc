package identity

import (
	"path"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/arguments"
	"github.com/plangate/plangate/internal/trace/inventory"
)

// Source is where a value comes from, once lookups and pass-through resources
// have been followed.
type Source struct {
	eval.Origin
	// Cluster is set when the origin is a cluster in this state.
	Cluster *inventory.Cluster
	// lookup is set when the origin looks up a cluster that nothing here makes.
	lookup *identity
	// makesCluster is set for any other managed resource that gives a lookup its name.
	makesCluster bool
	// through lists the resources on the way.
	through []string
}

type attributeOf struct {
	object    eval.Object
	attribute string
}

func isLookup(s Source) bool  { return s.lookup != nil }
func isCluster(s Source) bool { return s.Cluster != nil }
func anySource(Source) bool   { return true }

// isGap reports whether the source is something that could not be seen.
func isGap(s Source) bool { return s.Kind == eval.Local || s.Kind == eval.Module }

// isOtherManaged reports whether the source is a managed resource with no part in the catalogue.
func isOtherManaged(s Source) bool { return s.IsManaged() && s.Cluster == nil && s.lookup == nil }

// Resolve follows origins to their sources.
func (l *Linker) Resolve(origins []eval.Origin) []Source {
	var sources []Source
	for _, origin := range origins {
		if l.options.CertainOnly && origin.Maybe {
			continue
		}
		for _, source := range l.resolveOne(origin) {
			source.Loose = source.Loose || origin.Loose
			source.Ingredient = source.Ingredient || origin.Ingredient
			if source.UndecidedBy == "" {
				source.UndecidedBy = origin.UndecidedBy
			}
			sources = append(sources, source)
		}
	}
	return distinct(sources)
}

func (l *Linker) resolveOne(origin eval.Origin) []Source {
	if origin.Kind == eval.File {
		return append(l.writtenTo(origin.Name), Source{Origin: origin})
	}
	if origin.Kind != eval.Resource {
		return []Source{{Origin: origin}}
	}
	key := attributeOf{origin.Object, origin.Attribute.String()}
	if _, seen := l.resolved[key]; !seen {
		l.resolved[key] = nil // Ends a cycle.
		plain := eval.Origin{Kind: eval.Resource, Object: origin.Object, Attribute: origin.Attribute, Value: origin.Value}
		l.resolved[key] = l.resolveResource(Source{Origin: plain})
	}
	return l.resolved[key]
}

// distinct keeps one way to each end, so that a web of pass-through resources stays cheap.
func distinct(sources []Source) []Source {
	type end struct {
		attributeOf
		cluster      *inventory.Cluster
		name         string
		loose, makes bool
	}
	if len(sources) < 2 {
		return sources
	}
	seen := map[end]bool{}
	return slices.DeleteFunc(sources, func(s Source) bool {
		id := end{attributeOf{s.Object, s.Attribute.String()}, s.Cluster, s.Name, s.Loose, s.makesCluster}
		if s.Kind == eval.Literal {
			id.name, _ = eval.Text(s.Value)
		}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

func (l *Linker) resolveResource(self Source) []Source {
	o := self.Object
	var clusters []*inventory.Cluster
	if l.catalog.Cluster(o.Addr) != nil {
		clusters = l.selected(o)
	}
	switch {
	case len(clusters) > 0 && clusters[0].Platform != nil:
		sources := make([]Source, len(clusters))
		for i, cluster := range clusters {
			sources[i] = Source{Origin: self.Origin, Cluster: cluster}
		}
		return sources
	case l.catalog.Lookup(o.Addr) != nil:
		return l.resolveLookup(self)
	case l.catalog.IsPart(o.Addr):
		return loosely(through(o, l.Resolve(o.Arguments(l.catalog.ClusterArguments)), anySource))
	case l.catalog.WritesFile(o.Addr):
		return l.contentOf(o)
	case l.catalog.PassesThrough(o.Addr):
		return l.resolvePassThrough(self)
	case l.catalog.Fronts.Match(o.Addr.Kind()):
		return l.resolveInputs(self)
	case o.Addr.Mode == addr.Managed:
		return l.resolveSecrets(self)
	}
	// Any other data source leads on only if it is asked about a cluster here, or
	// about any cluster's address, as when it resolves that name.
	isAsked := func(asked Source) bool {
		isClusterAddress := isLookup(asked) && l.catalog.IsAddress(asked.Attribute)
		return isCluster(asked) || isClusterAddress || l.looksUpOwnCluster(asked) || l.readsBack(self, asked)
	}
	return slices.Concat(through(o, l.Resolve(o.Argument(nil)), isAsked), l.makersBehind(o), []Source{self})
}

// through keeps some sources, and notes that they passed the resource.
func through(o eval.Object, sources []Source, keep func(Source) bool) []Source {
	const longest = 16
	var kept []Source
	for _, s := range sources {
		if keep(s) {
			s.through = append([]string{o.Address().String()}, s.through[:min(len(s.through), longest)]...)
			kept = append(kept, s)
		}
	}
	return kept
}

// loosely marks sources that may only sit beside the wanted value.
func loosely(sources []Source) []Source {
	for i := range sources {
		sources[i].Loose = true
	}
	return sources
}

func (l *Linker) looksUpOwnCluster(s Source) bool {
	return isLookup(s) && slices.ContainsFunc(l.inventory.Clusters, func(cluster *inventory.Cluster) bool {
		return relate(*s.lookup, l.identityOf(cluster)).isSame()
	})
}

// readsBack reports whether a data source gives the address of a resource that
// it is asked about: one of its own type, or one whose type suggests a cluster.
func (l *Linker) readsBack(data, asked Source) bool {
	if !isOtherManaged(asked) {
		return false
	}
	reader := data.Object.Addr
	resource := asked.Object.Addr
	if reader.Type == resource.Type && l.catalog.IsAddress(data.Attribute) {
		return true
	}
	return reader.ImpliedProvider() == resource.ImpliedProvider() && l.catalog.ClusterHint.Match(resource.Type)
}

// resolveSecrets leads to the clusters whose keys the resource supplies, or else to the resource itself.
func (l *Linker) resolveSecrets(self Source) []Source {
	address := self.Object.Address()
	isSelf := func(o eval.Origin) bool { return o.Kind == eval.Resource && o.Object.Address() == address }
	var sources []Source
	for _, cluster := range l.inventory.Clusters {
		if slices.ContainsFunc(cluster.Object.Arguments(cluster.Platform.Secrets), isSelf) {
			sources = append(sources, Source{Origin: self.Origin, Cluster: cluster, through: []string{address.String()}})
		}
	}
	if len(sources) == 0 {
		return []Source{self}
	}
	return sources
}

// resolvePassThrough looks at the argument that the attribute repeats, or else at all of them.
func (l *Linker) resolvePassThrough(self Source) []Source {
	o := self.Object
	if file := l.catalog.Files[o.Addr.Kind()]; file.Path != "" {
		if written := l.writtenTo(o.Sketches(file.Path)...); len(written) > 0 {
			return through(o, written, anySource)
		}
	}
	repeated := through(o, l.Resolve(arguments.Repeated(l.catalog, self.Origin)), anySource)
	if slices.ContainsFunc(repeated, leadsOn) || (len(repeated) > 0 && !makesItsValue(o)) {
		return repeated
	}
	return l.resolveInputs(self)
}

func leadsOn(s Source) bool { return s.Kind == eval.Resource || isGap(s) }

// resolveInputs takes a resource's value to come from any of its inputs.
func (l *Linker) resolveInputs(self Source) []Source {
	o := self.Object
	found := loosely(through(o, l.Resolve(inputs(o)), leadsOn))
	locates := func(s Source) bool { return !isOtherManaged(s) || l.givesAddress(s) }
	switch {
	case slices.ContainsFunc(found, locates):
		return found
	case makesItsValue(o):
		return append(found, self)
	}
	self.Kind = eval.Opaque
	return append(found, self)
}

// makesItsValue reports whether a pass-through resource does more than pass a
// value on. A provisioner can install a cluster, and a data source runs or fetches something.
func makesItsValue(o eval.Object) bool {
	provisioned := o.Config() != nil && o.Config().Provisioned
	return provisioned || o.Addr.Mode != addr.Managed || o.Scope.Module.Basis == model.FromCatalog
}

// inputs returns all that a resource is given or waits for. A file that a
// provisioner fetches has no other link to the server that it came from.
func inputs(o eval.Object) []eval.Origin {
	origins := o.Argument(nil)
	if config := o.Config(); config != nil {
		origins = append(origins, o.Env().Origins(config.DependsOn, nil)...)
		for _, command := range config.Commands {
			origins = append(origins, o.Env().Origins(command, nil)...)
		}
	}
	return origins
}

// givesAddress reports whether a source of an endpoint can be taken to give the
// address, and not something that merely sits beside it.
func (l *Linker) givesAddress(s Source) bool { return !s.Loose || l.catalog.IsAddress(s.Attribute) }

// writtenTo returns the sources of the content that this state writes to any of the paths.
func (l *Linker) writtenTo(paths ...string) []Source {
	var sources []Source
	for _, writer := range l.inventory.Files {
		isSame := func(written string) bool {
			return slices.ContainsFunc(paths, func(read string) bool { return samePath(written, read) })
		}
		if slices.ContainsFunc(writer.Sketches(l.catalog.Files[writer.Addr.Type].Path), isSame) {
			sources = append(sources, l.resolveOne(eval.Origin{Kind: eval.Resource, Object: writer})...)
		}
	}
	return sources
}

func samePath(a, b string) bool { return a != eval.Unreadable && path.Clean(a) == path.Clean(b) }

// contentOf returns the sources of a file that this state writes.
func (l *Linker) contentOf(writer eval.Object) []Source {
	content := writer.Arguments(l.catalog.Files[writer.Addr.Type].Content)
	return inDocument(through(writer, l.Resolve(content), anySource))
}

// inDocument marks the sources of a kubeconfig that is made from several, since
// only one of them gives the endpoint.
func inDocument(sources []Source) []Source {
	for i := range sources {
		sources[i].Loose = sources[i].Loose || sources[i].Ingredient
	}
	return sources
}
