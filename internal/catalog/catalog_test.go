package catalog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/policies"
)

// The provider refers to nothing here. A reference would make any resource a
// self-managed cluster, listed or not.
const besideWorkload = `
variable "endpoint" {}
provider "kubernetes" { host = var.endpoint }
resource "kubernetes_namespace_v1" "apps" {}
resource %q "main" {
  %s
}
`

func TestGeneralPurposeTypesPassWhenTheyMakeNoCluster(t *testing.T) {
	for kind, arguments := range map[string]string{
		"azapi_resource":   `type = "Microsoft.ContainerService/managedClusters/agentPools@2024-09-01"`,
		"rancher2_cluster": `name = "imported"`,
	} {
		if got := scan(t, fmt.Sprintf(besideWorkload, kind, arguments)); len(got) > 0 {
			t.Errorf("%s: got %q, want no findings", kind, got)
		}
	}
}

func TestEveryStubParses(t *testing.T) {
	for _, module := range stubs(t) {
		if err := source.CheckStub(module); err != nil {
			t.Errorf("%s: %v", module.Sources, err)
		}
	}
}

// A wildcard that comes too early would hide the entries after it.
func TestEverySourceReachesItsOwnStubs(t *testing.T) {
	for _, module := range stubs(t) {
		for _, pattern := range module.Sources {
			found, ok := catalog.Builtin().Module(strings.ReplaceAll(pattern, "*", "x"), "", nil)
			if !ok || !slices.Contains(found.Sources, pattern) {
				t.Errorf("%s gets the stub of %q", pattern, found.Sources)
			}
		}
	}
}

func stubs(t *testing.T) []catalog.Module {
	t.Helper()
	content, err := policies.Catalog.ReadFile("catalog/modules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var file catalog.Additions
	if err := yaml.Unmarshal(content, &file); err != nil || len(file.Modules) == 0 {
		t.Fatalf("read no stubs: %v", err)
	}
	return file.Modules
}

// scan returns the level, rule and address of each finding in a one-file root.
func scan(t *testing.T, configuration string) []string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(configuration), 0o600); err != nil {
		t.Fatal(err)
	}
	g := gate.Gate{Settings: &settings.Settings{}}
	var findings []string
	for subject, err := range g.Roots(dir, false, nil) {
		if err != nil {
			t.Fatal(err)
		}
		results, err := g.Check(t.Context(), subject)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range results[0].Findings {
			findings = append(findings, fmt.Sprintf("%s %s %s", f.Level, f.Rule, f.Address))
		}
	}
	return findings
}

func TestAWildcardForModulesLeavesOutTheirSubmodules(t *testing.T) {
	known, err := catalog.Builtin().With(catalog.Additions{
		Modules: []catalog.Module{{Sources: catalog.Wildcards{"tfe.example/acme/network/*"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]bool{
		"tfe.example/acme/network/aws":              true,
		"tfe.example/acme/network/aws//modules/eks": false,
	} {
		if _, got := known.Module(source, "", nil); got != want {
			t.Errorf("%s: found a stub: %v, want %v", source, got, want)
		}
	}
}
