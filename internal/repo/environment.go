package repo

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/tree"
)

// maxEnvironments bounds the work on one root.
const maxEnvironments = 1000

// Environment is one deployment of a root, with a state of its own.
type Environment struct {
	// Name is that of its var file or of their folder, and is unique within the root.
	Name string
	// VarFiles and BackendFiles are paths from the top of the repository. VarFiles
	// is empty if the environment differs from the others only by its backend. Any that cannot be read come first.
	VarFiles, BackendFiles []string
	// IsLayer is set if its name says that the others build on it, as common.tfvars does.
	IsLayer bool
	// Values holds what each var file sets.
	Values []source.Values
}

var (
	// collectionName matches a folder that holds environments, and is not one itself.
	collectionName = regexp.MustCompile(`(?i)^[._]?((tf|terraform)[-_]?)?(envs?|environments?|vars?|variables|` +
		`conf|configs?|configurations?|params|parameters|settings|stages|workspaces|deployments)([-_]?(vars|files))?$`)
	// plainName matches a file whose name says nothing, so that its folder's must.
	plainName = regexp.MustCompile(`(?i)^(terraform|tofu|vars?|variables|values|inputs?|main|env|config|)$`)
	layerName = regexp.MustCompile(`(?i)^_?(common|shared|globals?|base|defaults?|secrets?|sensitive)$`)
)

// Environments lists the deployments that a root's var files and backend files show, in
// order. It is empty for a root that shows none, and for a Terragrunt unit, which is one itself.
func (r Root) Environments() ([]Environment, error) {
	if r.Units.IsUnit(r.Dir) {
		return nil, nil
	}
	varFiles, backendFiles := r.settingsFiles()
	var environments []Environment
	for _, files := range byFolder(varFiles) {
		environments = append(environments, r.environmentsIn(files)...)
	}
	environments = r.withBackends(environments, backendFiles)
	if len(environments) > maxEnvironments {
		return nil, fmt.Errorf("there are more than the limit of %d environments; choose one with --var-file",
			maxEnvironments)
	}
	r.makeNamesUnique(environments)
	slices.SortFunc(environments, func(a, b Environment) int { return cmp.Compare(a.Name, b.Name) })
	return environments, nil
}

// byFolder groups files, and keeps their order.
func byFolder(files []varFile) [][]varFile {
	var groups [][]varFile
	places := map[string]int{}
	for _, file := range files {
		dir := path.Dir(file.name)
		if _, ok := places[dir]; !ok {
			places[dir] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[dir]] = append(groups[places[dir]], file)
	}
	return groups
}

// environmentsIn makes one environment of a folder's var files, or one of each.
func (r Root) environmentsIn(files []varFile) []Environment {
	dir := path.Dir(files[0].name)
	if r.namesEnvironment(dir, files) && !overlap(files) {
		return []Environment{environmentOf(path.Base(dir), files...)}
	}
	var environments []Environment
	for _, file := range files {
		name := stem(file.name)
		if plainName.MatchString(name) && dir != r.Dir {
			name = path.Base(dir)
		}
		environments = append(environments, environmentOf(name, file))
	}
	return environments
}

// namesEnvironment tells env/prod/*.tfvars from env/*.tfvars and env/NAME-OF-ROOT/*.tfvars.
func (r Root) namesEnvironment(dir string, files []varFile) bool {
	name := path.Base(dir)
	if tree.Holds(dir, r.Dir) || collectionName.MatchString(name) || name == path.Base(r.Dir) {
		return false
	}
	hasPlainName := slices.ContainsFunc(files, func(f varFile) bool { return plainName.MatchString(stem(f.name)) })
	return hasPlainName || collectionName.MatchString(path.Base(path.Dir(dir)))
}

// overlap reports whether two files set the same variable, which makes them alternatives.
func overlap(files []varFile) bool {
	var all []string
	for _, file := range files {
		all = append(all, file.Names()...)
	}
	slices.Sort(all)
	return len(slices.Compact(slices.Clone(all))) < len(all)
}

func environmentOf(name string, files ...varFile) Environment {
	environment := Environment{Name: name, IsLayer: layerName.MatchString(name)}
	// A file that cannot be read goes first, so that it hides nothing that the others set.
	for _, isUnknown := range []bool{true, false} {
		for _, file := range files {
			if file.IsUnknown() == isUnknown {
				environment.VarFiles = append(environment.VarFiles, file.name)
				environment.Values = append(environment.Values, file.Values)
			}
		}
	}
	return environment
}

// withBackends gives each backend file to the environment of its name, or else to those
// beside it. One that is left over is an environment of its own.
func (r Root) withBackends(environments []Environment, backendFiles []string) []Environment {
	var unnamed []string
	for _, file := range backendFiles {
		name := r.backendName(file)
		if name == "" {
			unnamed = append(unnamed, file)
			continue
		}
		isBeside := func(e Environment) bool { return path.Dir(e.firstFile()) == path.Dir(file) }
		isNamesake := func(e Environment) bool { return strings.EqualFold(e.Name, name) }
		isBoth := func(e Environment) bool { return isBeside(e) && isNamesake(e) }
		if addBackend(environments, file, isBoth) || addBackend(environments, file, isNamesake) {
			continue
		}
		// In env/prod/s3.tfbackend, it is the folder that names the environment.
		isItsFolder := func(e Environment) bool { return isBeside(e) && e.Name == path.Base(path.Dir(file)) }
		if !addBackend(environments, file, isItsFolder) {
			environments = append(environments, Environment{Name: name, BackendFiles: []string{file}})
		}
	}
	for _, file := range unnamed {
		// What all share comes first, since the last file wins.
		for i := range environments {
			environments[i].BackendFiles = slices.Insert(environments[i].BackendFiles, 0, file)
		}
	}
	if len(environments) == 0 && len(unnamed) > 0 {
		return []Environment{{Name: "default", BackendFiles: unnamed}}
	}
	return environments
}

func addBackend(environments []Environment, file string, takes func(Environment) bool) (isTaken bool) {
	for i, environment := range environments {
		if takes(environment) {
			environments[i].BackendFiles = append(environments[i].BackendFiles, file)
			isTaken = true
		}
	}
	return isTaken
}

// backendWords are those parts of a backend file's name that name no environment.
var backendWords = regexp.MustCompile(
	`(?i)(^|[-_.])((tf)?backends?|config|conf|remote|(tf)?state|terraform|s3|gcs|azurerm|consul)\b`)

// backendName returns the environment that a backend file's path names, or "" if it serves all.
func (r Root) backendName(file string) string {
	for _, candidate := range []string{stem(file), path.Base(path.Dir(file))} {
		// An underscore is no end of a word to the pattern.
		spaced := strings.ReplaceAll(candidate, "_", "-_")
		name := strings.Trim(strings.ReplaceAll(backendWords.ReplaceAllString(spaced, ""), "-_", "_"), "-_.")
		if name != "" && !collectionName.MatchString(name) && name != path.Base(r.Dir) {
			return name
		}
		if tree.Holds(path.Dir(file), r.Dir) {
			break
		}
	}
	return ""
}

func (e Environment) firstFile() string { return slices.Concat(e.VarFiles, e.BackendFiles)[0] }

// makeNamesUnique gives namesakes the path of their first file, without its ending.
func (r Root) makeNamesUnique(environments []Environment) {
	// Two files may differ in their endings alone.
	for _, keepsEnding := range []bool{false, true} {
		counts := map[string]int{}
		for _, environment := range environments {
			counts[environment.Name]++
		}
		for i, environment := range environments {
			if counts[environment.Name] == 1 {
				continue
			}
			file := tree.Relative(r.Dir, environment.firstFile())
			environments[i].Name = file
			if !keepsEnding {
				environments[i].Name = path.Join(path.Dir(file), stem(file))
			}
		}
	}
}

// stem is a file's name without its folder and its endings.
func stem(file string) string {
	bare := strings.TrimSuffix(path.Base(file), ".json")
	return strings.TrimSuffix(strings.TrimSuffix(bare, path.Ext(bare)), ".auto")
}
