package repo

import (
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
)

// Kind says whether a module is expected to configure its own providers.
type Kind int

// The kinds of module.
const (
	// Deployable is a root module, which must.
	Deployable Kind = iota
	// Reusable is a child module, whose caller does.
	Reusable
	// Fragment is a piece of a module, such as a snippet in a manual. It uses what
	// it does not declare, so it cannot be planned as it stands.
	Fragment
)

var (
	libraryFolder = regexp.MustCompile(`(?i)(^|[-_.])modules$`)
	exampleFolder = regexp.MustCompile(`(?i)^_?(examples?|samples?|tests?|fixtures)$`)
)

// Kind judges a folder that is no Terragrunt unit by its signs.
func (r Root) Kind(s source.Summary) Kind {
	switch {
	case r.isReusable(s):
		return Reusable
	case !s.HasBackend && !r.configuresKubernetes(s.Module) && usesUndeclared(s.Module):
		return Fragment
	}
	return Deployable
}

func (r Root) isReusable(s source.Summary) bool {
	if r.isPlainlyRoot(s) {
		// A module that is written for Terragrunt has a provider and an empty backend.
		return !s.NamesState && inLibrary(r.Dir) && r.inWhole((*graph).isDeployed)
	}
	configures := slices.ContainsFunc(s.Module.Providers, func(p *model.Provider) bool { return len(p.Body) > 0 })
	hasInterface := len(s.Module.Variables)+len(s.Module.Outputs) > 0
	if s.NamesState || (configures && !hasInterface) {
		return false
	}
	if inLibrary(r.Dir) || (s.TakesAliases && !configures) {
		return true
	}
	if !r.isBare(s) {
		return false
	}
	// In a recursive search, having variables or outputs makes such a folder reusable.
	// If the user named it, it is reusable only if something in the repository uses it.
	wasNamed := r.Path == ""
	if hasInterface && !wasNamed {
		return true
	}
	return r.mayNeedKubernetes(s.Module) && r.inWhole(func(g *graph, dir string) bool {
		hasExamples := hasInterface && len(g.callers[dir]) > 0
		return hasExamples || g.isCalledFromOutside(dir) || g.isDeployed(dir)
	})
}

// inWhole asks about the folder in the graph of the whole checkout, which costs a
// look at every Terraform file there.
func (r Root) inWhole(question func(g *graph, dir string) bool) bool {
	g, err := r.whole()
	return err == nil && question(g, r.Dir)
}

// isPlainlyRoot holds whatever the folder is called, and whoever calls it.
func (r Root) isPlainlyRoot(s source.Summary) bool {
	return len(s.Module.Providers) > 0 && (s.HasBackend || r.hasFile(isLockFile) || r.hasFile(source.IsVarFile))
}

// isBare reports whether the module has nothing that only a root needs. A tfvars
// file that Terraform does not load by itself may be an example of its inputs.
func (r Root) isBare(s source.Summary) bool {
	return len(s.Module.Providers) == 0 && !s.HasBackend && !r.hasFile(isLockFile) && !r.hasFile(source.IsLoadedVarFile)
}

func isLockFile(name string) bool { return name == ".terraform.lock.hcl" }

// inLibrary reports whether the folder lies under one for modules, and is not an
// example or a test there.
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

func (r Root) isKubernetes(m *model.Module, localName string) bool {
	return r.finder.catalog.Provider(m.Source(localName).Type) != nil
}

func (r Root) configuresKubernetes(m *model.Module) bool {
	return slices.ContainsFunc(m.Providers, func(p *model.Provider) bool { return r.isKubernetes(m, p.Name) })
}

func (r Root) mayNeedKubernetes(m *model.Module) bool {
	for _, resource := range m.Resources {
		if r.isKubernetes(m, resource.Provider.Name) {
			return true
		}
	}
	return len(m.Calls) > 0
}

// usesUndeclared reports whether any expression names something that the module lacks.
func usesUndeclared(m *model.Module) bool {
	var exprs model.List
	addMeta := func(meta *model.Meta) {
		exprs = append(exprs, meta.Body(), meta.Count, meta.ForEach, meta.DependsOn)
	}
	for _, resource := range m.Resources {
		addMeta(&resource.Meta)
	}
	for _, call := range m.Calls {
		addMeta(&call.Meta)
	}
	for _, output := range m.Outputs {
		exprs = append(exprs, output.Value())
	}
	for _, provider := range m.Providers {
		// Terraform never evaluates an alias that nothing uses.
		if provider.Alias == "" {
			exprs = append(exprs, provider.Body)
		}
	}
	exprs = append(exprs, model.Object(m.Locals))

	exprs = slices.DeleteFunc(exprs, func(expr model.Expr) bool { return expr == nil })
	for _, traversal := range exprs.Variables() {
		if isUndeclared(m, addr.ParseRef(traversal)) {
			return true
		}
	}
	return false
}

func isUndeclared(m *model.Module, ref addr.Ref) bool {
	switch ref.Kind {
	case addr.VariableRef:
		return m.Variables[ref.Name] == nil
	case addr.LocalRef:
		return m.Locals[ref.Name] == nil
	case addr.ModuleRef:
		return m.Calls[ref.Name] == nil
	case addr.ResourceRef:
		return ref.Resource.Mode != addr.Action && m.Resources[ref.Resource] == nil
	default:
		return false
	}
}
