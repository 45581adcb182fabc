package repo

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/terragrunt"
	"github.com/plangate/plangate/internal/tree"
)

// maxSettingsDepth is how far below a folder its var files are looked for.
const maxSettingsDepth = 5

// varFile is a file of arguments, with its path from the top of the repository.
type varFile struct {
	name string
	source.Values
}

var (
	sampleWord = regexp.MustCompile(
		`(?i)(^|[-_.])(examples?|samples?|templates?|tmpl|dist|dummy|fixtures?|tftest)($|[-_.])`)
	testsFolder = regexp.MustCompile(`(?i)^_?(examples?|samples?|tests|fixtures|testdata|terratest)$`)
	testCode    = regexp.MustCompile(`\.(tf|tofu)test\.(hcl|json)$|_test\.go$`)
	backendWord = regexp.MustCompile(`(?i)backend|tfstate|remote[-_]?state`)
)

// backendEndings are those that teams give a file for -backend-config.
var backendEndings = []string{".hcl", ".conf", ".config", ".cfg", ".ini", ".backend"}

// settingsFiles returns the var files and the backend files that may belong to a root.
func (r Root) settingsFiles() (varFiles []varFile, backendFiles []string) {
	candidates := slices.Concat(r.ownCandidates(), r.outsideCandidates())
	if len(candidates) == 0 {
		return nil, nil
	}
	// Checking the root reports a module that cannot be read.
	summary, err := r.Sources.Summarize(r.finder.ctx, r.Dir)
	if err != nil {
		return nil, nil
	}
	for _, name := range candidates {
		file := r.readVarFile(name)
		switch {
		case r.isBackendFile(file, summary):
			if summary.HasBackend && (tree.Holds(r.Dir, name) || r.isNamedIn(name)) {
				backendFiles = append(backendFiles, name)
			}
		case source.IsVarFile(name) && r.setsVariables(file, summary.Module):
			varFiles = append(varFiles, file)
		}
	}
	return varFiles, backendFiles
}

// LoadedValues returns what the var files set that Terraform loads by itself, in its order.
func (r Root) LoadedValues() []source.Values {
	var values []source.Values
	for _, name := range r.Sources.LoadedVarFiles(r.Dir) {
		values = append(values, r.readVarFile(name).Values)
	}
	return values
}

// readVarFile parses a file once, however many roots lie near it.
func (r *Repository) readVarFile(name string) varFile {
	values := r.varFiles.Get(name, func() source.Values {
		content, err := r.ReadFile(name)
		if err != nil {
			return source.UnknownValues()
		}
		values, err := source.ParseVarFile(name, content)
		if err != nil {
			return source.UnknownValues()
		}
		return values
	})
	return varFile{name, values}
}

// isBackendFile goes by content too, since backend/prod.tfvars may be about an application's
// back end, and prod.tfvars may hold only a bucket and a key.
func (r Root) isBackendFile(file varFile, summary source.Summary) bool {
	if path.Ext(file.name) == ".tfbackend" {
		return true
	}
	isNamedSo := backendWord.MatchString(tree.Relative(r.Dir, file.name))
	names := file.Names()
	if len(names) == 0 {
		return isNamedSo && file.IsUnknown()
	}
	declared := countDeclared(names, summary.Module)
	if !slices.ContainsFunc(names, func(name string) bool { return !backendArguments()[name] }) {
		return isNamedSo || (summary.HasBackend && declared < len(names))
	}
	return isNamedSo && declared == 0
}

// backendArguments holds the arguments of every type of backend.
var backendArguments = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, backend := range catalog.Backends() {
		for _, argument := range slices.Concat(backend.Safe, backend.Secret) {
			name, _, _ := strings.Cut(argument, ".")
			names[name] = true
		}
	}
	return names
})

// setsVariables asks more of a file outside the root, which may be meant for another.
func (r Root) setsVariables(file varFile, module *model.Module) bool {
	names := file.Names()
	declared := countDeclared(names, module)
	if tree.Holds(r.Dir, file.name) || r.isNamedIn(file.name) {
		return declared > 0 || (file.IsUnknown() && len(module.Variables) > 0)
	}
	return declared > 0 && declared == len(names) && !r.namesNeighbour(file.name)
}

func countDeclared(names []string, module *model.Module) (count int) {
	for _, name := range names {
		if module.Variables[name] != nil {
			count++
		}
	}
	return count
}

// isNamedIn reports whether the way from a root to a file outside it has the root's own name.
func (r Root) isNamedIn(file string) bool {
	return slices.Contains(r.stepsTo(file), path.Base(r.Dir))
}

// namesNeighbour reports whether the way to a file has the name of a module beside the root.
func (r Root) namesNeighbour(file string) bool {
	return slices.ContainsFunc(r.stepsTo(file), func(step string) bool {
		return step != ".." && step != "" && r.isModule(path.Join(path.Dir(r.Dir), step))
	})
}

func (r Root) stepsTo(file string) []string {
	return append(strings.Split(tree.Relative(r.Dir, path.Dir(file)), "/"), stem(file))
}

// ownCandidates lists the files in and below a root that Terraform does not load by itself.
func (r Root) ownCandidates() []string {
	entries, _ := r.List(r.Dir)
	files := slices.DeleteFunc(candidatesIn(r.Dir, entries), source.IsLoadedVarFile)
	var inTestFolder, inOthers []string
	for _, entry := range entries {
		below := r.candidatesBelow(r.Dir, entry, maxSettingsDepth)
		if entry.Name == "test" {
			inTestFolder = below
		} else {
			inOthers = append(inOthers, below...)
		}
	}
	// Beside dev/ and prod/, a folder called test is an environment too.
	if len(inOthers) > 0 {
		files = slices.Concat(files, inOthers, inTestFolder)
	}
	return files
}

// outsideCandidates lists the files beside a root, and those in the collections further
// up, such as ../../environments. It stops at a module, whose files are its own.
func (r Root) outsideCandidates() []string {
	var files []string
	for dir := r.Dir; dir != "." && !r.isModule(path.Dir(dir)); dir = path.Dir(dir) {
		for _, near := range r.collectionsIn(path.Dir(dir)) {
			// A file that lies loose further up is too likely to be meant for something else.
			isLoose := near.dir == path.Dir(dir) && dir != r.Dir
			if near.dir != dir && !isLoose {
				files = append(files, near.files()...)
			}
		}
	}
	return files
}

// collection is a folder with var files. They are listed when a root first needs them.
type collection struct {
	dir   string
	files func() []string
}

// collectionsIn lists a folder once, however many roots lie below it.
func (r *Repository) collectionsIn(dir string) []collection {
	return r.collections.Get(dir, func() []collection {
		entries, _ := r.List(dir)
		own := slices.DeleteFunc(candidatesIn(dir, entries), source.IsLoadedVarFile)
		all := []collection{{dir: dir, files: func() []string { return own }}}
		for _, entry := range entries {
			if collectionName.MatchString(entry.Name) || backendWord.MatchString(entry.Name) {
				files := sync.OnceValue(func() []string { return r.candidatesBelow(dir, entry, maxSettingsDepth) })
				all = append(all, collection{dir: path.Join(dir, entry.Name), files: files})
			}
		}
		return all
	})
}

// candidatesBelow searches one entry of a folder, unless it is a module, a sample, a test or a clone.
func (r *Repository) candidatesBelow(parent string, entry tree.Entry, depth int) []string {
	isSkipped := slices.Contains(downloadFolders, entry.Name) || testsFolder.MatchString(entry.Name)
	if entry.Type.IsRegular() || isSkipped || depth == 0 {
		return nil
	}
	dir := path.Join(parent, entry.Name)
	resolved, err := r.Dir(dir)
	// A link to a folder above would lead back here.
	if err != nil || tree.Holds(resolved, parent) || r.ownsVarFiles(dir) {
		return nil
	}
	entries, _ := r.List(dir)
	if slices.ContainsFunc(entries, func(e tree.Entry) bool { return e.Name == ".git" || testCode.MatchString(e.Name) }) {
		return nil
	}
	files := candidatesIn(dir, entries)
	for _, inner := range entries {
		files = append(files, r.candidatesBelow(dir, inner, depth-1)...)
	}
	return files
}

func candidatesIn(dir string, entries []tree.Entry) []string {
	var files []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		if !entry.Type.IsDir() && maySetArguments(name) && !sampleWord.MatchString(entry.Name) {
			files = append(files, name)
		}
	}
	return files
}

// maySetArguments reports whether a path could be that of a var file or a backend file.
func maySetArguments(name string) bool {
	ending := path.Ext(name)
	if source.IsVarFile(name) || ending == ".tfbackend" {
		return true
	}
	if !slices.Contains(backendEndings, ending) {
		return false
	}
	isToolFile := strings.HasPrefix(path.Base(name), ".") || strings.HasPrefix(path.Base(name), "terragrunt")
	inCollection := slices.ContainsFunc(strings.Split(path.Dir(name), "/"), collectionName.MatchString)
	return !isToolFile && (inCollection || backendWord.MatchString(name))
}

// isModule reports whether a folder has Terraform's or Terragrunt's files.
func (r *Repository) isModule(dir string) bool {
	return r.modules.Get(dir, func() bool {
		return r.At(dir).hasFile(source.IsConfigFile) || r.At(dir).hasFile(terragrunt.IsConfigFile)
	})
}

// ownsVarFiles is false for a module with no variables, such as a backend.tf that is copied into the root.
func (r *Repository) ownsVarFiles(dir string) bool {
	return r.isModule(dir) && r.At(dir).hasFile(func(name string) bool {
		if !source.IsConfigFile(name) {
			return terragrunt.IsConfigFile(name)
		}
		content, _ := r.ReadFile(path.Join(dir, name))
		return bytes.Contains(content, []byte("variable")) || bytes.Contains(content, []byte("module"))
	})
}
