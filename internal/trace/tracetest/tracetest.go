// Package tracetest turns a few lines of HCL or plan JSON into the inputs of the tracer's stages.
package tracetest

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/plan"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/trace/arguments"
	"github.com/plangate/plangate/internal/trace/identity"
	"github.com/plangate/plangate/internal/trace/inherit"
	"github.com/plangate/plangate/internal/trace/inventory"
	"github.com/plangate/plangate/internal/tree"
	"github.com/plangate/plangate/runtask/fakehcp"
)

// Stages holds what the first stages return for one root module.
type Stages struct {
	Root      *eval.Scope
	Providers *inherit.Index
	Inventory *inventory.Inventory
	Linker    *identity.Linker
}

// Source is a root module's HCL.
type Source struct {
	Main string
	// Child is the module that Main can call as ./child.
	Child       string
	CertainOnly bool
}

// FromSource reads the modules and runs the first stages.
func FromSource(t *testing.T, given Source) Stages {
	t.Helper()
	archive, err := fakehcp.Pack(fstest.MapFS{
		"main.tf":       {Data: []byte(given.Main)},
		"child/main.tf": {Data: []byte(given.Child)},
	})
	if err != nil {
		t.Fatal(err)
	}
	tree, err := tree.OpenArchive(func() (io.Reader, error) { return bytes.NewReader(archive), nil }, ".")
	if err != nil {
		t.Fatal(err)
	}
	reading, err := source.NewReader(tree, catalog.Builtin()).Read(t.Context(), ".", source.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return run(t, reading.Root, given.CertainOnly)
}

// FromPlan reads one plan and runs the first stages.
func FromPlan(t *testing.T, document string) Stages {
	t.Helper()
	roots, err := plan.Read(strings.NewReader(document), func(addr.Resource, model.Occasion) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	return run(t, roots[0], false)
}

func run(t *testing.T, root *model.Root, certainOnly bool) Stages {
	known := catalog.Builtin()
	evaluator := eval.New(t.Context(), root, certainOnly)
	providers := inherit.NewIndex(root, evaluator, known)
	held := inventory.Take(evaluator, providers, inventory.Options{Catalog: known, CertainOnly: certainOnly})
	linker := identity.NewLinker(held, providers, identity.Options{Catalog: known, CertainOnly: certainOnly})
	return Stages{Root: evaluator.Root(), Providers: providers, Inventory: held, Linker: linker}
}

// Workload returns the only workload.
func (s Stages) Workload(t *testing.T) *inventory.Workload {
	t.Helper()
	if count := len(s.Inventory.Workloads); count != 1 {
		t.Fatalf("got %d workloads, want one", count)
	}
	return s.Inventory.Workloads[0]
}

// Config returns the only provider configuration of the only workload.
func (s Stages) Config(t *testing.T) inherit.Config {
	t.Helper()
	uses := s.Providers.Uses(s.Workload(t).Object)
	if len(uses) != 1 || len(uses[0]) != 1 {
		t.Fatalf("got the uses %v, want one configuration", uses)
	}
	return uses[0][0]
}

// Arguments reads that configuration.
func (s Stages) Arguments(t *testing.T) arguments.Config {
	t.Helper()
	config := s.Config(t)
	options := arguments.Options{Catalog: catalog.Builtin()}
	return arguments.Read(config.Env(), config.Block.Body, s.Workload(t).Provider, options)
}

// Block returns an HCL block with one line for each argument.
func Block(header string, lines ...string) string {
	return header + " {\n" + strings.Join(lines, "\n") + "\n}\n"
}

// Kubernetes returns a block for the kubernetes provider, and a workload that uses it.
func Kubernetes(lines ...string) string {
	return Block(`provider "kubernetes"`, lines...) + Block(`resource "kubernetes_namespace" "app"`)
}
