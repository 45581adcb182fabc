package settings

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// scopedWaiverEntry is a waiver that may be limited to one organization, so that
// one server can serve several whose workspaces have the same names.
type scopedWaiverEntry struct {
	Waiver       waiverEntry `yaml:",inline"`
	Organization yaml.Node
}

func (s *Settings) readWaivers(entries []scopedWaiverEntry, known Known) error {
	s.organizations = map[*Waiver]string{}
	for _, entry := range entries {
		waiver, err := entry.Waiver.read(known)
		if err != nil {
			return err
		}
		organization := scalar(&entry.Organization)
		isOneName := organization != "" && !strings.Contains(organization, "*")
		if !entry.Organization.IsZero() && !isOneName {
			return at(&entry.Organization, "a waiver's organization must be one exact name")
		}
		s.Waivers = append(s.Waivers, waiver)
		s.organizations[waiver] = organization
	}
	return nil
}

// inOrganization is true for no name at all. Otherwise the run's organization
// must be known, so that a name never widens a waiver or an override.
func (s Scope) inOrganization(name string) bool {
	return name == "" || strings.EqualFold(name, s.Organization)
}
