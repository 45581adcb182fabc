package rewrite

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	stateBackend "github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// checkStatesAreFree refuses a new state that another root already has. Each of the two
// roots would plan to delete the other's objects.
func (w *writer) checkStatesAreFree() error {
	if w.root.Unit != nil || w.State.Backend == "local" {
		return nil
	}
	for _, e := range w.backend.environments {
		state := oldState{w, e.over(w.backend.relocation)}
		setting := state.locationSettings()[0]
		location := state.changed.constant(setting)
		if location == "" {
			continue
		}
		for _, name := range w.files {
			if other := w.backendNaming(name, location); other.constant(setting) == location && state.agreesWith(other) {
				return fmt.Errorf("the new state would have the %s %s, which %s already uses; "+
					"choose another with --new-backend-config", setting, text.Span(location), name)
			}
		}
	}
	return nil
}

// backendNaming returns the backend that a file declares or completes, if the file mentions the location.
func (w *writer) backendNaming(name, location string) Settings {
	isCode := source.IsConfigFile(name)
	mayHoldBackend := isCode || strings.Contains(strings.ToLower(name), "backend")
	if !mayHoldBackend || tree.Holds(w.New, name) {
		return nil
	}
	if content, _ := w.repo.ReadFile(name); !bytes.Contains(content, []byte(location)) {
		return nil
	}
	// A file that cannot be read shows no state.
	if isCode {
		config, _ := stateBackend.Declared(filepath.Join(w.repo.Top, path.Dir(name)), nil)
		return settingsOf(config.Arguments)
	}
	arguments, _ := stateBackend.ReadFlag(filepath.Join(w.repo.Top, name))
	return settingsOf(arguments)
}

// agreesWith reports whether nothing but the location, such as a bucket, tells another backend from this one.
func (s oldState) agreesWith(other Settings) bool {
	return !slices.ContainsFunc(s.otherPlaces(), func(name string) bool {
		own := cmp.Or(s.changed.constant(name), s.old.constant(name))
		return other.constant(name) != "" && other.constant(name) != own
	})
}
