package migrate

import (
	"context"
	"fmt"
	"slices"

	"github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/text"
)

// choose marks the environments that the user asked for.
func (m *migration) choose(ctx context.Context) error {
	isExact := func(e *environment) bool { return e.name == m.Environment }
	hasExact := slices.ContainsFunc(m.environments, isExact)
	var all []string
	for _, e := range m.environments {
		all = append(all, e.name)
		switch {
		case m.Selected:
			e.isChosen = e.isSelected
		case hasExact:
			e.isChosen = isExact(e)
		default:
			e.isChosen = m.Environment == "" || slices.Contains(e.aliases, m.Environment)
		}
	}
	chosen := m.chosen()
	if len(chosen) == 0 {
		return m.noneChosen(all)
	}
	for i, e := range chosen[1:] {
		if m.Environment != "" && e.root.Old == chosen[i].root.Old {
			return fmt.Errorf("%s may mean %s or %s; name one of them", text.Span(m.Environment), chosen[i].name, e.name)
		}
	}
	m.dismissEmptyDefaults(ctx)
	return nil
}

func (m *migration) noneChosen(all []string) error {
	for _, e := range m.environments {
		if e.err != nil {
			return fmt.Errorf("%s could not be reached: %w", e.name, e.err)
		}
	}
	if m.Selected {
		return fmt.Errorf("the selected workspace has no state; the environments are %s", names(all))
	}
	return fmt.Errorf("there is no environment %s; there are %s", text.Span(m.Environment), names(all))
}

// dismissEmptyDefaults looks into the default workspaces that were not chosen. Every backend
// lists one, and a team that uses others would always be told that it is left.
func (m *migration) dismissEmptyDefaults(ctx context.Context) {
	for _, e := range m.environments {
		if e.isChosen || e.workspace != backend.DefaultWorkspace || e.oldStore == nil {
			continue
		}
		if pulled, err := e.oldStore.Pull(ctx); err == nil && pulled.IsBlank() {
			e.outcome = stateless
		}
	}
}
