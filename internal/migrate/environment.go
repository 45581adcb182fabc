package migrate

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/transfer"
	"github.com/plangate/plangate/internal/tree"
)

// outcome is what a run has found or made of an environment.
type outcome int

const (
	pending outcome = iota
	stateless
	doneBefore
	done
)

// environment is one state of an old root.
type environment struct {
	root manifest.Root
	// name is unique in the run, and aliases are what else --environment may say.
	name    string
	aliases []string
	// workspace is the command line's name for it. Both it and place are empty if the backend was not opened.
	workspace, place string
	// own are the manifest's environments that are named for this state. Those that no
	// state is named for are spare: they may be layers under its own, or stand in for them.
	own, spare []manifest.Environment
	// isSelected is set if the user's own commands in the old root would run on it.
	isSelected, isOnServer bool
	// oldStore is set for an ordinary backend.
	oldStore transfer.Store
	// connect gives a transfer its stores and its planner.
	connect func(ctx context.Context, t *transfer.Transfer) error

	isChosen bool
	transfer *transfer.Transfer
	proposal transfer.Proposal
	outcome  outcome
	err      error
}

func (e *environment) isPending() bool { return e.err == nil && e.outcome == pending }

var notInWord = regexp.MustCompile(`[^a-z0-9]+`)

// isNamedFor reports whether a workspace's name has an environment's as a word, as eks-prod has prod.
func isNamedFor(workspace, name string) bool {
	words := func(s string) string { return " " + notInWord.ReplaceAllString(strings.ToLower(s), " ") + " " }
	return name != "" && strings.Contains(words(workspace), words(name))
}

// pair gives each workspace the environment that it is named for, and returns the environments that are left.
func pair(
	workspaces []string, described []manifest.Environment,
) (own map[string][]manifest.Environment, spare []manifest.Environment) {
	own = map[string][]manifest.Environment{}
	taken := map[string]bool{}
	// The longest name is the closest: eks-pre-prod is named for pre-prod, and not for prod.
	byLength := slices.SortedStableFunc(slices.Values(described), func(a, b manifest.Environment) int {
		return cmp.Compare(len(b.Name), len(a.Name))
	})
	for _, workspace := range workspaces {
		isOwn := func(d manifest.Environment) bool { return isNamedFor(workspace, d.Name) }
		if index := slices.IndexFunc(byLength, isOwn); index >= 0 {
			own[workspace] = byLength[index : index+1]
			taken[byLength[index].Name] = true
		}
	}
	return own, slices.DeleteFunc(slices.Clone(described), func(d manifest.Environment) bool { return taken[d.Name] })
}

// setName calls an environment by as little as tells it from the others: its root, its files' name, its workspace.
func (m *migration) setName(e *environment, described []manifest.Environment, isOnlyWorkspace bool) {
	var parts []string
	for _, d := range described {
		isOnlyOne := len(e.root.Environments) <= 1 && d.Name == backend.DefaultWorkspace
		if d.Name != "" && !isOnlyOne {
			parts = append(parts, d.Name)
		}
	}
	e.aliases = append(e.aliases, parts...)
	if len(parts) > 1 {
		parts = []string{strings.Join(parts, "+")}
	}
	isPlain := e.workspace == "" || (e.workspace == backend.DefaultWorkspace && (isOnlyWorkspace || len(parts) > 0))
	switch {
	case isPlain:
	case len(e.own) > 0 && len(e.own[0].Old.BackendConfig) == 0:
		parts = []string{e.workspace}
	case !slices.Contains(parts, e.workspace):
		parts = append(parts, e.workspace)
	}
	e.name = strings.Join(parts, "/")
	e.aliases = append(e.aliases, e.name, e.workspace, e.root.Old)
	switch {
	case e.name == "":
		e.name = e.root.Old
	case len(m.session.Manifest.Roots) > 1:
		e.name = e.root.Old + ":" + e.name
	}
	e.aliases = append(e.aliases, m.folderAliases(e.root)...)
}

// folderAliases returns the names in a root's path that tell it from the other roots, as prod does in live/prod/eks.
func (m *migration) folderAliases(root manifest.Root) []string {
	roots := m.session.Manifest.Roots
	if len(roots) == 1 {
		return []string{path.Base(root.Old)}
	}
	return slices.DeleteFunc(strings.Split(root.Old, "/"), func(word string) bool {
		lacksWord := func(other manifest.Root) bool { return !slices.Contains(strings.Split(other.Old, "/"), word) }
		return !slices.ContainsFunc(roots, lacksWord)
	})
}

// candidates lists the sets of var files that an environment may be planned with, the likeliest first.
func (m *migration) candidates(e *environment) []transfer.VarFiles {
	own := e.own
	spare := e.spare
	isNamed := func(d manifest.Environment) bool { return d.Name == m.Environment }
	if index := slices.IndexFunc(spare, isNamed); index >= 0 && len(own) == 0 {
		own = spare[index : index+1]
	}
	given := m.givenVarFiles(e)
	isGiven := func(d manifest.Environment) bool {
		return len(d.Old.VarFiles) > 0 && slices.Contains(given.Old, d.Old.VarFiles[len(d.Old.VarFiles)-1])
	}
	if index := slices.IndexFunc(spare, isGiven); index >= 0 && len(own) == 0 {
		return []transfer.VarFiles{layered(spare[index:index+1], given)}
	}

	var sets [][]manifest.Environment
	if len(own) > 0 {
		sets = append(sets, own, slices.Concat(spare, own))
	} else {
		sets = slices.AppendSeq(sets, slices.Chunk(spare, 1))
		sets = append(sets, spare, nil)
	}
	var all []transfer.VarFiles
	for _, set := range sets {
		candidate := layered(set, given)
		if !slices.ContainsFunc(all, func(other transfer.VarFiles) bool { return slices.Equal(other.Old, candidate.Old) }) {
			all = append(all, candidate)
		}
	}
	return all
}

// layered joins the environments' var files, with those that the user gave last.
func layered(described []manifest.Environment, given transfer.VarFiles) (files transfer.VarFiles) {
	add := func(to, more []string) []string {
		return append(slices.DeleteFunc(to, func(name string) bool { return slices.Contains(more, name) }), more...)
	}
	for _, d := range described {
		files.Old = add(files.Old, d.Old.VarFiles)
		files.New = add(files.New, d.New.VarFiles)
	}
	return transfer.VarFiles{Old: add(files.Old, given.Old), New: add(files.New, given.New)}
}

// givenVarFiles returns the files of --var-file and their twins. One that belongs to another
// environment of the run is not this one's.
func (m *migration) givenVarFiles(e *environment) (files transfer.VarFiles) {
	for _, given := range m.VarFiles {
		name := m.locate(e.root.Old, given)
		hasFile := func(d manifest.Environment) bool { return slices.Contains(d.Old.VarFiles, name) }
		owns := func(other *environment) bool { return slices.ContainsFunc(other.own, hasFile) }
		if !owns(e) && slices.ContainsFunc(m.chosen(), owns) {
			continue
		}
		files.Old = append(files.Old, name)
		files.New = append(files.New, m.twin(e.root, name))
	}
	return files
}

// locate finds a file that a flag names from a root, as Terraform's own flags do, or else from the
// working directory. It returns a path from the top of the repository, or an absolute one outside it.
func (m *migration) locate(dir, given string) string {
	repo := m.session.Repo
	onDisk := filepath.Join(repo.Top, dir, given)
	if _, err := os.Stat(onDisk); err != nil || filepath.IsAbs(given) {
		onDisk, _ = filepath.Abs(given)
	}
	if name, isInside := tree.Below(repo.Top, onDisk); isInside {
		return name
	}
	return onDisk
}

// twin returns the new root's counterpart of a var file, which is the file itself if it has none.
func (m *migration) twin(root manifest.Root, name string) string {
	for _, d := range root.Environments {
		index := slices.Index(d.Old.VarFiles, name)
		if index >= 0 && len(d.Old.VarFiles) == len(d.New.VarFiles) {
			return d.New.VarFiles[index]
		}
	}
	for _, file := range m.session.Manifest.Copies {
		if file.From == name {
			return file.To
		}
	}
	if inner, isInside := tree.Within(root.Old, name); isInside && m.session.Repo.Exists(path.Join(root.New, inner)) {
		return path.Join(root.New, inner)
	}
	return name
}
