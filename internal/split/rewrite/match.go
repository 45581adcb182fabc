package rewrite

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// This file works out which of the states that are split a data source reads.

// lookup is one instance of a data source, in one environment of one root.
type lookup struct {
	dataSource
	root   string
	object eval.Object
}

// oldState is the state of one environment of a root that is split.
type oldState struct {
	*writer
	relocation
}

// renaming is the value of a data source's setting that leads to an old state, and the one that leads to its new one.
type renaming struct {
	state    oldState
	from, to string
}

// match holds the roots whose states a data source may read, and the settings that lead to
// their new states. There are no settings if it cannot be told which state it reads.
type match struct {
	writers  []*writer
	settings Settings
}

func (s readerSearch) match(d dataSource, writers []*writer) (match, error) {
	lookups, err := s.lookupsOf(d)
	if err != nil {
		return match{}, err
	}
	var states []oldState
	for _, w := range writers {
		for _, e := range w.backend.environments {
			states = append(states, oldState{w, e.over(w.backend.relocation)})
		}
	}
	found := match{settings: Settings{}}
	for _, setting := range locationSettings(states) {
		found.add(d, setting, lookups, states)
	}
	if len(found.writers) == 0 {
		return s.matchUnplaced(d, lookups, states)
	}
	return found, nil
}

// lookupsOf evaluates the data source in every root that has it.
func (s readerSearch) lookupsOf(d dataSource) ([]lookup, error) {
	roots, err := s.after.RootsUsing(d.Module.Dir)
	if err != nil {
		return nil, err
	}
	var lookups []lookup
	for _, root := range roots {
		all, _ := root.Environments()
		layers := slices.DeleteFunc(slices.Clone(all), func(e repo.Environment) bool { return !e.IsLayer })
		_, environments := separateLayers(all)
		for _, e := range environments {
			options := source.Options{OpenTofu: true}
			for _, given := range append(layers, e) {
				options.Values = append(options.Values, given.Values...)
			}
			// A unit's folder may hold no module, and its inputs are not seen here.
			reading, err := s.after.Sources.Read(s.ctx, root.Dir, options)
			isUnseen := err != nil || s.after.Units.IsUnit(root.Dir)
			dir := root.Dir
			if isUnseen {
				dir = d.Module.Dir
				if reading, err = s.after.Sources.Read(s.ctx, dir, source.Options{OpenTofu: true}); err != nil {
					return nil, err
				}
			}
			lookups = append(lookups, d.lookupsIn(dir, eval.New(s.ctx, reading.Root, isUnseen).Root())...)
		}
	}
	return lookups, nil
}

func (d dataSource) lookupsIn(root string, scope *eval.Scope) []lookup {
	var lookups []lookup
	if path.Join(root, scope.Module.Dir) == d.Module.Dir && scope.Module.Resources[d.Resource] != nil {
		instances := scope.Object(d.Resource).Each()
		// One that is switched off may be switched on by a variable.
		if len(instances) == 0 {
			instances = append(instances, scope.Object(d.Resource))
		}
		for _, object := range instances {
			lookups = append(lookups, lookup{d, root, object})
		}
	}
	for _, name := range scope.CallNames() {
		lookups = append(lookups, d.lookupsIn(root, scope.Child(name))...)
	}
	return lookups
}

// known returns the value of an argument, or "" if it is not known.
func (l lookup) known(steps addr.Path) string {
	values := eval.Select(l.object.Env().Value(l.object.Config().Body()[string(steps[0])]), steps[1:])
	if texts := eval.Texts(values...); len(values) == 1 && len(texts) == 1 {
		return texts[0]
	}
	return ""
}

func locationSettings(states []oldState) []string {
	settings := map[string]bool{}
	for _, state := range states {
		for _, name := range state.locationSettings() {
			settings[name] = true
		}
	}
	return slices.Sorted(maps.Keys(settings))
}

// locationSettings names the settings of a data source that tell the old state from the new one.
func (s oldState) locationSettings() []string {
	known := s.knownBackend()
	switch {
	case s.State.Backend == "local":
		return slices.Sorted(maps.Keys(localDefaults))
	case s.isHosted():
		return []string{workspaceName}
	case len(known.Given) > 0:
		return known.Given[:1]
	}
	return []string{known.Location}
}

func (s oldState) isHosted() bool { return s.State.Backend == "cloud" || s.State.Backend == "remote" }

// otherPlaces names the settings, such as a bucket, in which the old state and the new one agree.
func (s oldState) otherPlaces() []string {
	return slices.DeleteFunc(slices.Clone(s.knownBackend().Place), func(name string) bool {
		return slices.Contains(s.locationSettings(), name) || s.old.constant(name) == ""
	})
}

// mayRead reports whether nothing but its location could tell a lookup's state from this one.
func (s oldState) mayRead(l lookup) bool {
	kind := "remote"
	if l.Resource.Type != "tfe_outputs" {
		kind = l.known(addr.Path{"backend"})
	}
	own := s.State.Backend
	if s.isHosted() {
		own = "remote"
	}
	if kind != own {
		return false
	}
	return !slices.ContainsFunc(s.otherPlaces(), func(name string) bool {
		value := l.known(l.pathTo(name))
		return value != "" && value != s.old.constant(name)
	})
}

// follow returns the new state's location, if a lookup's location is that of the old one.
func (s oldState) follow(l lookup, setting, value string) (string, bool) {
	old := strings.TrimSuffix(s.old.constant(setting), "/")
	prefix := s.old.constant(workspacePrefix)
	switch {
	case s.State.Backend == "local":
		return s.followPath(l.root, value)
	case prefix != "":
		return Suffix + "-" + value, strings.HasPrefix(value, prefix)
	case old == "":
		return "", false
	}
	// A key may be spelt out with the folder of its workspace.
	workspace, isSame := strings.CutSuffix(strings.TrimSuffix(value, "/"), old)
	folders := cmp.Or(s.old.constant("workspace_key_prefix"), "env:") + "/*/"
	isWorkspace := workspace == "" || text.Glob(folders, workspace)
	return workspace + s.changed.constant(setting), isSame && isWorkspace
}

// followPath is follow for a local state, whose path starts from the root that reads it.
func (s oldState) followPath(root, value string) (string, bool) {
	for name := range localDefaults {
		old := s.old.constant(name)
		moved := cmp.Or(s.changed.constant(name), old)
		if path.IsAbs(old) {
			if rest, isInside := tree.Within(old, value); isInside {
				return path.Join(moved, rest), true
			}
			continue
		}
		rest, isInside := tree.Within(path.Join(s.Old, old), path.Join(root, value))
		if !isInside || old == "" {
			continue
		}
		target := path.Join(s.New, moved, rest)
		// A path that is spelt as before keeps the interpolations in it.
		end := tree.Relative(s.Old, path.Join(root, value))
		if start, ok := strings.CutSuffix(value, "/"+end); ok && path.Join(root, suffixName(start), end) == target {
			return suffixName(start) + "/" + end, true
		}
		return tree.Relative(root, target), true
	}
	return "", false
}

// add notes the states that a setting leads to, and the expression that leads to their new ones.
func (m *match) add(d dataSource, setting string, lookups []lookup, states []oldState) {
	current := d.settingText(setting)
	if current == "" {
		return
	}
	var renamings []renaming
	// isAlways stays set while the data source is known to read nothing but states that are split.
	isAlways := true
	for _, l := range lookups {
		found, isCertain := l.renamings(setting, current, states)
		renamings = append(renamings, found...)
		isAlways = isAlways && isCertain
	}
	for _, r := range renamings {
		if !slices.Contains(m.writers, r.state.writer) {
			m.writers = append(m.writers, r.state.writer)
		}
	}
	if len(renamings) == 0 {
		return
	}
	m.settings[setting] = d.chosenByLocation(current, renamings)
	for _, respell := range []func(string, []renaming) (string, bool){withNewStart, withNewEnding} {
		if plain, isPlain := respell(current, renamings); isPlain && isAlways {
			m.settings[setting] = plain
		}
	}
}

func (l lookup) renamings(setting, current string, states []oldState) (found []renaming, isCertain bool) {
	known := l.known(l.pathTo(setting))
	for _, state := range states {
		if !slices.Contains(state.locationSettings(), setting) || !state.mayRead(l) {
			continue
		}
		value := known
		if old := state.old.constant(setting); known == "" {
			value = old
			if state.State.Backend == "local" {
				value = tree.Relative(l.root, path.Join(state.Old, old))
			}
		}
		to, isSame := state.follow(l, setting, value)
		mayHaveValue := known != "" || text.Glob(patternOf(parseExpression(current)), value)
		if !isSame || !mayHaveValue {
			continue
		}
		found = append(found, renaming{state, value, to})
		isUnknown := func(name string) bool { return l.settingText(name) != "" && l.known(l.pathTo(name)) == "" }
		if known != "" && !slices.ContainsFunc(state.otherPlaces(), isUnknown) {
			isCertain = true
		}
	}
	return found, isCertain
}

// withNewEnding changes the literal text at the end of a string, if that alone makes every renaming.
func withNewEnding(current string, renamings []renaming) (string, bool) {
	start, ending := cutEnding(current)
	endings := map[string]bool{}
	for _, r := range renamings {
		computed, _ := strings.CutSuffix(r.from, ending)
		newEnding, keepsStart := strings.CutPrefix(r.to, computed)
		if !keepsStart {
			return "", false
		}
		endings[newEnding] = true
		current = `"` + start + hcledit.Escape(newEnding) + `"`
	}
	return current, len(endings) == 1
}

// withNewStart is withNewEnding for the literal text before the first interpolation.
func withNewStart(current string, renamings []renaming) (string, bool) {
	start, rest, _ := strings.Cut(insideQuotes(current), "${")
	starts := map[string]bool{}
	for _, r := range renamings {
		newStart, keepsRest := strings.CutSuffix(r.to, strings.TrimPrefix(r.from, start))
		if !keepsRest || rest == "" || !strings.HasPrefix(r.from, start) {
			return "", false
		}
		starts[newStart] = true
		current = `"` + hcledit.Escape(newStart) + "${" + rest + `"`
	}
	return current, len(starts) == 1
}

// chosenByLocation returns an expression that leads to a new state only from its old one, for a data
// source that may read states which are not split.
func (d dataSource) chosenByLocation(current string, renamings []renaming) string {
	varying := slices.DeleteFunc(renamings[0].state.otherPlaces(), func(name string) bool {
		lacksIt := func(r renaming) bool { return r.state.old.constant(name) == "" }
		return !isComputed(d.settingText(name)) || slices.ContainsFunc(renamings, lacksIt)
	})
	key := current
	if len(varying) > 0 {
		var parts []string
		for _, name := range varying {
			parts = append(parts, insideQuotes(d.settingText(name)))
		}
		key = `"` + strings.Join(append(parts, insideQuotes(current)), "/") + `"`
	}
	table := Settings{}
	for _, r := range renamings {
		var parts []string
		for _, name := range varying {
			parts = append(parts, r.state.old.constant(name))
		}
		table[hcledit.Quote(strings.Join(append(parts, r.from), "/"))] = hcledit.Quote(r.to)
	}
	return fmt.Sprintf("lookup(%s, %s, %s)", table.oneLine(), key, current)
}

// matchUnplaced handles the states whose location the repository does not show. The data source is taken to
// read one if no other root has all the outputs that it reads.
func (s readerSearch) matchUnplaced(d dataSource, lookups []lookup, states []oldState) (match, error) {
	found := match{settings: Settings{}}
	for _, state := range states {
		setting := state.locationSettings()[0]
		pattern, isConstant := state.old.pattern(setting)
		if pattern == "" {
			// The repository gives no value, but a pipeline may.
			pattern = "*"
			isConstant = false
		}
		prefix := state.old.constant(workspacePrefix)
		mayRead := func(l lookup) bool {
			value := l.known(l.pathTo(setting))
			fitsPattern := value == "" || text.Glob(prefix+pattern, value)
			return state.mayRead(l) && fitsPattern
		}
		if isConstant || !slices.ContainsFunc(lookups, mayRead) || !d.fits(state.Root.Config().Outputs) {
			continue
		}
		found.writers = append(found.writers, state.writer)
		if current := d.settingText(setting); current != "" {
			found.settings[setting] = state.suffixed(current)
		}
	}
	maps.DeleteFunc(found.settings, func(_, value string) bool { return value == "" })
	if len(found.settings) == 0 {
		return found, nil
	}
	hasRival, err := s.hasRival(d)
	if hasRival {
		clear(found.settings)
	}
	return found, err
}

// suffixed returns the new location for an old one, by the rule that the README gives the pipeline.
// It is empty where that rule cannot be applied to the expression as it is written.
func (s oldState) suffixed(current string) string {
	_, ending := cutEnding(current)
	switch {
	case s.isHosted() && s.old[workspacePrefix] != "":
		return `"` + Suffix + "-" + insideQuotes(current) + `"`
	case s.isHosted():
		return withEnding(current, suffixName)
	case ending == "" || s.knownBackend().Location == "":
		return ""
	}
	return withEnding(current, s.suffixLocation)
}

// fits reports whether a root has every output that the data source reads by name.
func (d dataSource) fits(outputs map[string]*model.Output) bool {
	for name := range d.named {
		if outputs[name] == nil {
			return false
		}
	}
	return true
}

// hasRival reports whether the data source could as well read a root that is not split.
func (s readerSearch) hasRival(d dataSource) (bool, error) {
	roots, err := s.repository.Roots()
	return len(d.named) == 0 || slices.ContainsFunc(roots, func(root repo.Root) bool {
		summary, err := s.repository.Sources.Summarize(s.ctx, root.Dir)
		isOther := !s.isSplit(root.Dir) && root.Dir != d.Module.Dir
		return isOther && err == nil && d.fits(summary.Module.Outputs)
	}), err
}
