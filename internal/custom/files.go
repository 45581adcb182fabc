package custom

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/loader"
)

// files is what -p and -d name, parsed.
type files struct {
	// modules and texts are keyed by the file's path.
	modules      map[string]*ast.Module
	texts        map[string][]byte
	capabilities []byte
	data         map[string]any
	// sets lists the modules under each path that -p names.
	sets map[string][]string
}

func newFiles() *files {
	return &files{modules: map[string]*ast.Module{}, texts: map[string][]byte{}, sets: map[string][]string{}}
}

func (f *files) add(name string, module *ast.Module, text []byte) {
	f.modules[name] = module
	f.texts[name] = text
}

func loadFiles(options Options) (*files, error) {
	if options.Snapshot != nil {
		return options.Snapshot.parse()
	}
	data, err := load(options, options.Data, ".json", ".yaml", ".yml")
	if err != nil {
		return nil, fmt.Errorf("load data: %w", err)
	}
	all := newFiles()
	all.data = data.Documents
	if options.Capabilities != "" {
		all.capabilities, err = os.ReadFile(options.Capabilities)
		if err != nil {
			return nil, fmt.Errorf("load capabilities: %w", err)
		}
	}
	for _, name := range options.Policies {
		set, err := loadSet(options, name)
		if err != nil {
			return nil, fmt.Errorf("load policies: %w%s", err, versionHint(err, options))
		}
		if len(set.modules) == 0 {
			return nil, fmt.Errorf("there is no .rego file in %s; if it is a volume, check that it is mounted", name)
		}
		if err := mergeData(all.data, set.data, "data"); err != nil {
			return nil, fmt.Errorf("load the bundle %s: %w", name, err)
		}
		maps.Copy(all.modules, set.modules)
		maps.Copy(all.texts, set.texts)
		all.sets[name] = slices.Sorted(maps.Keys(set.modules))
	}
	return all, nil
}

// loadSet reads only Rego from a folder, as conftest does. A bundle's rules
// would pass without its data, so a bundle gives that too.
func loadSet(options Options, name string) (*files, error) {
	set := newFiles()
	if !isBundle(name) {
		found, err := load(options, []string{name}, ".rego")
		if err != nil {
			return nil, err
		}
		for _, module := range found.Modules {
			set.add(module.Name, module.Parsed, module.Raw)
		}
		return set, nil
	}
	found, err := newLoader(options).WithSkipBundleVerification(true).WithFollowSymlinks(true).
		WithFilter(isVolumeInternal).AsBundle(name)
	if err != nil {
		return nil, err
	}
	set.data = found.Data
	for _, module := range found.Modules {
		set.add(path.Clean(filepath.ToSlash(module.URL)), module.Parsed, module.Raw)
	}
	return set, nil
}

func isBundle(name string) bool {
	_, err := os.Stat(filepath.Join(name, bundle.ManifestExt))
	return err == nil || strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz")
}

func newLoader(options Options) loader.FileLoader {
	return loader.NewFileLoader().WithProcessAnnotation(true).WithRegoVersion(options.RegoVersion)
}

// isVolumeInternal matches the hidden ..data folders of a Kubernetes volume,
// whose files are also linked from the volume's top.
func isVolumeInternal(_ string, info fs.FileInfo, depth int) bool {
	return depth > 0 && strings.HasPrefix(info.Name(), "..")
}

// load refuses a file that was plainly meant to be loaded, and that OPA would
// skip for its name.
func load(options Options, paths []string, extensions ...string) (*loader.Result, error) {
	var misnamed error
	skip := func(path string, info fs.FileInfo, depth int) bool {
		extension := filepath.Ext(info.Name())
		switch {
		case isVolumeInternal(path, info, depth):
			return true
		case info.IsDir() || slices.Contains(extensions, extension):
			return false
		case depth == 0 || slices.Contains(extensions, strings.ToLower(extension)):
			allowed := strings.Join(extensions, " or ")
			misnamed = fmt.Errorf("%s would be skipped; its name must end in %s, in lower case", path, allowed)
		}
		return true
	}
	result, err := newLoader(options).Filtered(paths, skip)
	return result, cmp.Or(err, misnamed)
}

// mergeData allows the same value twice, since -d may name a bundle's folder too.
func mergeData(into, from map[string]any, at string) error {
	for key, value := range from {
		present, taken := into[key]
		presentObject, presentIsObject := present.(map[string]any)
		object, isObject := value.(map[string]any)
		switch {
		case !taken:
			into[key] = value
		case presentIsObject && isObject:
			if err := mergeData(presentObject, object, at+"."+key); err != nil {
				return err
			}
		case !reflect.DeepEqual(present, value):
			return fmt.Errorf("%s.%s already has another value", at, key)
		}
	}
	return nil
}

func versionHint(err error, options Options) string {
	if options.RegoVersion == ast.RegoV1 && strings.Contains(err.Error(), "keyword is required") {
		return "\nfor policies in the old syntax, pass --rego-version v0"
	}
	return ""
}
