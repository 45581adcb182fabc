package graph

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/tree"
)

// fileOf names a file as one call of a module sees it.
type fileOf struct {
	module addr.Module
	name   string
}

// loader reads a root module with all that it calls. The gate's reader has been
// through the same files, so their size, nesting and fan-out are within limits.
type loader struct {
	repo    *tree.Tree
	catalog *catalog.Catalog
	rootDir string
	parsed  map[string]*hcledit.File
	// replaced holds the files that Split has rewritten in memory.
	replaced  map[fileOf]*hcledit.File
	downloads map[string]download
}

func newLoader(repo *tree.Tree, dir string, known *catalog.Catalog) *loader {
	return &loader{
		repo: repo, catalog: known, rootDir: dir,
		parsed: map[string]*hcledit.File{}, replaced: map[fileOf]*hcledit.File{}, downloads: map[string]download{},
	}
}

// download is an entry of the manifest that terraform init writes.
type download struct{ Key, Source, Dir string }

func (l *loader) load() (*Module, error) {
	var manifest struct{ Modules []download }
	content, err := l.repo.ReadFile(path.Join(l.rootDir, ".terraform/modules/modules.json"))
	if err == nil && json.Unmarshal(content, &manifest) == nil {
		for _, entry := range manifest.Modules {
			l.downloads[entry.Key] = entry
		}
	}
	root := newModule(nil)
	root.Dir = l.rootDir
	root.Local = true
	root.Divided = true
	if err := l.read(root); err != nil {
		return nil, err
	}
	if root.uneditable != "" {
		return nil, fmt.Errorf("the root module cannot be edited: %s", root.uneditable)
	}
	for m := range root.All() {
		m.resolve()
	}
	return root, nil
}

func newModule(call *Node) *Module {
	m := &Module{Call: call, Requires: map[string]string{}, byName: map[string]*Node{}}
	if call != nil {
		m.Path = call.Module.Path.Child(call.Label())
	}
	return m
}

func (l *loader) read(m *Module) error {
	if err := l.readFiles(m); err != nil {
		return err
	}
	for _, file := range m.Files {
		for _, block := range file.Body.Blocks {
			// Names end up in scripts, and Terraform would refuse an invalid one too.
			if slices.ContainsFunc(block.Labels, func(label string) bool { return !hclsyntax.ValidIdentifier(label) }) {
				return fmt.Errorf("%s: the block's name is not valid", hcledit.Position(block.Range()))
			}
			m.declareBlock(file, block)
		}
	}
	for _, n := range slices.Clone(m.Nodes) {
		if n.Kind == Call {
			if err := l.follow(n); err != nil {
				return err
			}
		}
		m.holdsObjects = m.holdsObjects || n.HoldsObjects()
	}
	return nil
}

func (l *loader) readFiles(m *Module) error {
	var overrides []*hcledit.File
	for _, name := range l.fileNames(m) {
		stem, isTofu := strings.CutSuffix(name, ".tofu")
		switch {
		case strings.HasSuffix(name, ".json"):
			m.uneditable = name + " is in JSON syntax; convert it to HCL, or use --method import"
		case isTofu && l.repo.Has(stem+".tf"):
			m.uneditable = name + " has a .tf file of the same name; keep one of the two"
		default:
			file, err := l.parse(m, name)
			if err != nil {
				return err
			}
			if source.IsOverrideFile(name) {
				overrides = append(overrides, file)
			} else {
				m.Files = append(m.Files, file)
			}
		}
	}
	m.Files = append(m.Files, overrides...)
	m.Opaque = m.uneditable != "" || len(m.Files) == 0
	m.holdsObjects = m.Opaque
	return nil
}

func (l *loader) fileNames(m *Module) []string {
	var names []string
	entries, _ := l.repo.List(m.Dir)
	for _, entry := range entries {
		if m.Dir != "" && !entry.Type.IsDir() && source.IsConfigFile(entry.Name) {
			names = append(names, path.Join(m.Dir, entry.Name))
		}
	}
	for file := range l.replaced {
		if file.module == m.Path {
			names = append(names, file.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (l *loader) parse(m *Module, name string) (*hcledit.File, error) {
	if file := cmp.Or(l.replaced[fileOf{m.Path, name}], l.parsed[name]); file != nil {
		return file, nil
	}
	content, err := l.repo.ReadFile(name)
	if err != nil {
		return nil, err
	}
	l.parsed[name], err = hcledit.Parse(name, content)
	return l.parsed[name], err
}

// IsLocalSource reports whether a module's source is a path from its caller.
func IsLocalSource(address string) bool { return (&model.Call{Source: address}).Local() }

// follow reads the module that a call names.
func (l *loader) follow(call *Node) error {
	child := newModule(call)
	call.Child = child
	call.declareInputs()
	address := strings.ReplaceAll(child.Source(), `\`, "/")
	downloaded, isDownloaded := l.downloads[strings.Join(child.Path.Calls(), ".")]
	switch {
	case IsLocalSource(address):
		child.Dir = path.Join(call.Module.Dir, address)
		child.Local = call.Module.Local
	case isDownloaded && catalog.SameSource(downloaded.Source, address):
		child.Dir = path.Join(l.rootDir, downloaded.Dir)
	}
	if _, err := l.repo.Dir(child.Dir); err != nil {
		child.Dir = ""
	}
	if err := l.read(child); err != nil {
		return err
	}
	if len(child.Files) > 0 {
		return nil
	}
	if stub, ok := l.catalog.Module(address, call.ConstantArgument("version"), call.inputNames()); ok {
		child.stub = &stub
		child.holdsObjects = len(stub.Resources) == 0 || slices.ContainsFunc(stub.Resources, isManaged)
	}
	return nil
}

func isManaged(r catalog.ModuleResource) bool { return !strings.HasPrefix(r.Address, "data.") }
