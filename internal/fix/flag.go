package fix

import (
	"slices"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/text"
)

// byFlag takes the user's word for the cluster.
func (s *site) byFlag(c *settings, chosen selector) (*target, error) {
	if err := s.checkFlagIsUnambiguous(c, chosen); err != nil {
		return nil, err
	}
	o := &outliner{syntax: s.syntax()}
	var matches []candidate
	for _, found := range s.candidates(c) {
		if found.reference() == s.Cluster {
			return found.target(), nil
		}
		if s.nameOf(o, found) == s.Cluster {
			matches = append(matches, found)
		}
	}
	if len(matches) == 1 {
		return matches[0].target(), nil
	}
	recipe, form := catalog.BuiltinRecipes().NamedBy(s.Cluster)
	switch {
	case recipe == nil:
		return nil, refuse("`--cluster` is no EKS ARN, `gke_` context or AKS resource ID, and names no one lookup here")
	case s.Environments > 1:
		return nil, refuse("the root has several environments, and `--cluster` would send them all to one cluster. " +
			"Write a lookup whose name comes from a variable, and pass its address")
	}
	groups := form.Pattern.Groups(s.Cluster)
	n := named{recipe: recipe, form: form, parts: map[string]string{"context": hcledit.Quote(s.Cluster)}}
	for name, value := range groups {
		n.parts[name] = hcledit.Quote(value)
	}
	n.values = slices.Repeat([]map[string]string{groups}, len(s.views))
	return s.lookUp(c, n)
}

// checkFlagIsUnambiguous refuses the flag where the providers that need it may be for different clusters.
func (s *site) checkFlagIsUnambiguous(c *settings, chosen selector) error {
	if len(s.views) > len(s.Deployments) {
		return refuse("its module is used several times, perhaps for several clusters")
	}
	describe := func(at *site, in *settings, by selector) string {
		o := &outliner{syntax: at.syntax()}
		return at.views[0].block.Alias + " " + o.expression(o.outline(in.File, by.value))
	}
	for _, f := range s.verdict.Findings {
		needsCluster := f.Rule == "kubeconfig-provider" || f.Rule == "unconfigured-provider"
		if f.Address == s.address || !needsCluster {
			continue
		}
		other, err := s.providerAt(f.Address)
		if err != nil {
			continue
		}
		theirs, err := other.settings()
		if err != nil || other.showsCluster(theirs) {
			continue
		}
		if describe(other, theirs, selectorOf(theirs)) != describe(s, c, chosen) {
			return refuse("%s is configured differently and may use another cluster, so `--cluster` cannot stand for both",
				text.Span(f.Address))
		}
	}
	return nil
}

// showsCluster reports whether a provider needs no flag. It is meant for a site whose draft is thrown away.
func (s *site) showsCluster(c *settings) bool {
	withoutFlag := *s.reading
	withoutFlag.Cluster = ""
	s.reading = &withoutFlag
	_, err := s.wayToCluster(c)
	return err == nil || s.isLocal(c, selectorOf(c))
}
