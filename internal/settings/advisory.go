package settings

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
)

func (s *Settings) readAdvisory(list *yaml.Node) error {
	if list.Alias != nil {
		list = list.Alias
	}
	if list.Kind != yaml.SequenceNode && !isEmpty(list) {
		return at(list, `advisory must be a list of workspaces, such as ["acme/shop/*"]`)
	}
	var errs []error
	for _, item := range list.Content {
		if scalar(item) == "" {
			errs = append(errs, at(item, "each item of advisory must be one workspace's name, or a pattern"))
		}
		s.Advisory = append(s.Advisory, scalar(item))
	}
	return errors.Join(errs...)
}

// IsAdvisory reports whether the built-in rules only report in the workspace. One
// whose name is not known is never advisory.
func (s *Settings) IsAdvisory(workspace string) bool {
	return slices.ContainsFunc(s.Advisory, func(pattern string) bool { return selects(pattern, workspace) })
}
