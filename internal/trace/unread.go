package trace

import (
	"github.com/plangate/plangate/internal/model"
)

// Unread is a part of a Terragrunt unit that could not be read.
type Unread struct {
	model.Unread
	// Handed lists the offered connections that are written for this unit's module alone, or
	// that the module is published for. Inherits lists the others.
	Handed   []string `json:"handed,omitempty"`
	Inherits []string `json:"inherits,omitempty"`
	// SuggestsKubernetes is set when the module's source has a name that does.
	SuggestsKubernetes bool `json:"suggests_kubernetes,omitzero"`
}

// unreadParts leaves out the lines that are missing from the block of a provider that is not Kubernetes'.
func unreadParts(connections *connector) []*Unread {
	root := connections.root
	known := connections.options.Catalog
	var parts []*Unread
	for _, part := range root.Wrapper.Unread {
		if part.Provider != "" && known.Provider(root.Module.Source(part.Provider).Type) == nil {
			continue
		}
		facts := &Unread{Unread: part, SuggestsKubernetes: known.ModuleHint.Match(part.Source)}
		if part.Kind == model.UnreadModule {
			facts.offer(connections)
		}
		parts = append(parts, facts)
	}
	return parts
}

// offer lists the root module's provider configurations that only its unread files would use.
func (module *Unread) offer(connections *connector) {
	published := connections.options.Catalog.PublishedFor(module.Source)
	for _, config := range connections.providers.InRoot() {
		c := connections.ofConfig(config)
		if c == nil || c.used {
			continue
		}
		isOwn := connections.root.Wrapper.OwnFiles[c.Position.File]
		isPublishedFor := published != nil && published.Name == c.Provider
		if isOwn || isPublishedFor {
			module.Handed = append(module.Handed, c.address)
		} else {
			module.Inherits = append(module.Inherits, c.address)
		}
	}
}
