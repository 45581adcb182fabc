package fix

import (
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
)

// feature is something that only newer versions of Terraform and OpenTofu have.
type feature struct{ name, terraform, openTofu string }

var (
	postconditions     = feature{"a postcondition, which keeps the lookup to the same cluster,", "1.2.0", "1.2.0"}
	ephemeralResources = feature{"an ephemeral resource", "1.10.0", "1.11.0"}
)

// versions is what a root says about the version of Terraform or of one provider.
type versions struct {
	constraints []string
	// pinned is the version in a lock file, or in a file such as .terraform-version.
	pinned string
	// isPartial is set if a module that was not read may have constraints too.
	isPartial bool
}

// allow reports whether the version that runs is at least the given one, or may be made so.
func (v versions) allow(least string) bool {
	atLeast := []string{">= " + least}
	if v.pinned != "" {
		return catalog.Allows(v.pinned, atLeast)
	}
	// Modules often rule out the next major version.
	major, _, _ := strings.Cut(least, ".")
	if v.isPartial && !v.demand(major+".0.0") {
		return false
	}
	return catalog.Allows(catalog.Newest(v.constraints...).String(), atLeast)
}

// demand reports whether the constraints rule out every older version.
func (v versions) demand(least string) bool {
	older := append(slices.Clone(v.constraints), "< "+least)
	return !catalog.Allows(catalog.Newest(older...).String(), older)
}

// guarantee reports whether the version that runs is sure to be at least the given one.
func (v versions) guarantee(least string) bool {
	return v.demand(least) || (v.pinned != "" && v.allow(least))
}

func eachModule(root *model.Module, visit func(*model.Module)) {
	seen := map[*model.Module]bool{}
	for queue := []*model.Module{root}; len(queue) > 0; queue = queue[1:] {
		if module := queue[0]; !seen[module] {
			seen[module] = true
			visit(module)
			for _, call := range module.Calls {
				queue = append(queue, call.Module)
			}
		}
	}
}

func (s *site) providerVersions(kind string) versions {
	var found versions
	eachModule(s.Deployments[0].Module, func(module *model.Module) {
		found.isPartial = found.isPartial || module.Basis != model.FromSource
		for name, requirement := range module.Requires {
			if module.Source(name).Type == kind {
				found.constraints = append(found.constraints, requirement.Constraints...)
			}
		}
		for _, provider := range module.Providers {
			if provider.Version != "" && module.Source(provider.Name).Type == kind {
				found.constraints = append(found.constraints, provider.Version)
			}
		}
	})
	for locked, version := range s.Deployments[0].Locked {
		if locked.Type == kind && catalog.Allows(version, found.constraints) {
			found.pinned = version
		}
	}
	return found
}

// programVersions returns what is known of the program, and its first version with the feature.
func (s *site) programVersions(wanted feature) (found versions, least string) {
	program := source.ProgramOf(s.Files, s.Dir)
	found.pinned = program.Version
	eachModule(s.Deployments[0].Module, func(module *model.Module) {
		found.constraints = append(found.constraints, module.RequiredVersions...)
	})
	isTofuFile := func(file *hcledit.File) bool { return path.Ext(file.Name) == ".tofu" }
	if program.IsOpenTofu || slices.ContainsFunc(s.syntax().Files, isTofuFile) {
		return found, wanted.openTofu
	}
	return found, wanted.terraform
}

func (s *site) checkTerraform(wanted feature) error {
	if found, least := s.programVersions(wanted); !found.allow(least) {
		return refuse("%s needs version %s of Terraform or OpenTofu, and the root is held to an older one",
			wanted.name, least)
	}
	return nil
}

// needTerraform adds the constraint for a feature, or refuses if the root rules that out.
func (s *site) needTerraform(c *settings, wanted feature) error {
	if err := s.checkTerraform(wanted); err != nil {
		return err
	}
	found, least := s.programVersions(wanted)
	if !found.demand(least) && (s.leastTerraform == "" || wanted == ephemeralResources) {
		s.leastTerraform = least
		s.fallback = c.Editor
	}
	return nil
}

// needProvider adds the constraint for a version of a cloud's provider, or refuses if the root rules that out.
func (s *site) needProvider(c *settings, name, least string) error {
	found := s.providerVersions(name)
	if !found.allow(least) {
		return refuse("it needs version %s of the %s provider, which the root's constraints, lock file or unread modules "+
			"may not allow", least, text.Span(name))
	}
	if found.demand(least) {
		return nil
	}
	if _, err := s.requirements(); err != nil {
		return err
	}
	if s.leastProvider.version == "" || !catalog.Allows(s.leastProvider.version, []string{">= " + least}) {
		s.leastProvider.name = name
		s.leastProvider.version = least
		s.fallback = c.Editor
	}
	return nil
}

func (s *site) needEphemeral(c *settings, kind string) error {
	if err := s.checkTerraform(ephemeralResources); err != nil {
		return err
	}
	provider := addr.Resource{Type: kind}.ImpliedProvider()
	if err := s.needProvider(c, provider, catalog.BuiltinRecipes().Issuers[kind].Since); err != nil {
		return err
	}
	return s.needTerraform(c, ephemeralResources)
}
