package source

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/model"
)

// Nothing in HCL marks a module as a root. These are the signs that it is not
// one, and so gets its providers from elsewhere.

var (
	libraryFolder = regexp.MustCompile(`(?i)(^|[-_.])modules$`)
	exampleFolder = regexp.MustCompile(`(?i)^_?(examples?|samples?|tests?|fixtures)$`)
)

// isChild reports whether the module or its place says so plainly.
func (r *Reader) isChild(dir string, m decoded) bool {
	if r.has(dir, "terragrunt.hcl") {
		return true
	}
	configures := slices.ContainsFunc(m.Providers, func(p *model.Provider) bool { return len(p.Body) > 0 })
	if m.namesState || configures && (r.isDeployed(dir) || !m.hasInterface()) {
		return false
	}
	return m.takesAliases && !configures || inLibrary(dir)
}

// inLibrary reports whether the folder lies under one for modules, and is not
// an example or a test there.
func inLibrary(dir string) bool {
	for _, name := range slices.Backward(strings.Split(dir, "/")) {
		if exampleFolder.MatchString(name) {
			return false
		}
		if libraryFolder.MatchString(name) {
			return true
		}
	}
	return false
}

// isBare reports whether the module has nothing that only a root needs.
func (r *Reader) isBare(dir string, m decoded) bool {
	return len(m.Providers) == 0 && !m.hasBackend && !r.isDeployed(dir)
}

func (r *Reader) isDeployed(dir string) bool { return len(r.tfvars(dir)) > 0 || r.has(dir, lockFile) }

func (m decoded) hasInterface() bool { return len(m.Variables)+len(m.Outputs) > 0 }

// isCalled reports whether another module in the tree calls a bare module. It
// reads the whole tree, so it looks only if the module has Kubernetes resources
// and the tree is not huge.
func (r *Reader) isCalled(dir string, m decoded) bool {
	const mostFolders = 10_000
	needsProvider := false
	for _, resource := range m.Resources {
		needsProvider = needsProvider || r.catalog.Provider(m.Source(resource.Provider.Name).Type) != nil
	}
	if !needsProvider || !r.isBare(dir, m) {
		return false
	}
	dirs, _ := r.folders(".", mostFolders)
	_, called := r.survey(dirs)
	return called[dir]
}

func (r *Reader) has(dir, name string) bool {
	_, _, err := r.tree.resolve(path.Join(dir, name))
	return err == nil
}
