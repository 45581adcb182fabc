package graph_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/internal/tree"
)

const mixed = `
resource "aws_eks_cluster" "this" {}
provider "kubernetes" { host = aws_eks_cluster.this.endpoint }
resource "kubernetes_namespace" "this" {}
`

// split returns the graph of a root that has the files.
func split(t *testing.T, files map[string]string) *graph.Graph {
	t.Helper()
	top := t.TempDir()
	if err := os.WriteFile(filepath.Join(top, "mixed.tf"), []byte(mixed), 0o600); err != nil {
		t.Fatal(err)
	}
	checkout, dir, err := tree.OpenDir(top)
	if err != nil {
		t.Fatal(err)
	}
	known := catalog.Builtin()
	base := checkout.After(changesOf(files))
	root := graph.Root{Dir: dir, Read: func(dir string, changes tree.Changes) (*model.Root, error) {
		reading, err := source.NewReader(base.After(changes), known).Read(t.Context(), dir, source.Options{})
		return reading.Root, err
	}}
	read, err := root.Read(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	facts, err := trace.Trace(t.Context(), read, trace.Options{Catalog: known})
	if err != nil {
		t.Fatal(err)
	}
	root.Facts = []*trace.Facts{facts}
	graphs, err := graph.Split(t.Context(), []graph.Root{root}, graph.Options{Catalog: known})
	if err != nil {
		t.Fatal(err)
	}
	return graphs[0]
}

func changesOf(files map[string]string) tree.Changes {
	changes := tree.Changes{}
	for name, content := range files {
		changes.Write(name, []byte(content))
	}
	return changes
}

func TestVerifyRefusesAPatchThatLeavesSomethingMissing(t *testing.T) {
	g := split(t, map[string]string{
		"child/main.tf": `variable "name" {}`,
		"main.tf":       `output "broken" { value = local.was_never_there }`,
	})
	for content, want := range map[string]string{
		`output "broken" { value = local.was_never_there }`:                            "",
		`output "a" { value = var.gone }`:                                              "var.gone is not declared",
		`module "a" { source = "./child" }`:                                            "var.name is given no value",
		`module "a" { source = "./gone" }`:                                             "module.a has no files",
		"module \"a\" {\nsource = \"./child\"\nname = 1\nother = 1\n}":                 "module.a.other sets no variable",
		"module \"a\" {\nsource = \"./child\"\nname = 1\n}\nlocals { b = module.a.c }": "module.a has no output c",
		`resource "aws_vpc" "a" { provider = aws.east }`:                               "aws.east is not",
	} {
		err := g.Verify(t.Context(), changesOf(map[string]string{"main.tf": content}), ".")
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

func TestSensitivityIsCertainOnlyWhereSourceShowsIt(t *testing.T) {
	for expression, want := range map[string]graph.Sensitivity{
		"module.db.instance.address":  graph.Plain,
		"module.db.instance.password": graph.Sensitive,
		"module.db.instance.engine":   graph.Uncertain,
		"module.db.all[0].password":   graph.Sensitive,
		"module.db.marked.address":    graph.Sensitive,
	} {
		g := split(t, map[string]string{
			"main.tf": "module \"db\" { source = \"./db\" }\nresource \"kubernetes_secret\" \"db\" { data = " + expression + " }",
			"db/main.tf": `
				resource "aws_db_instance" "this" {}
				resource "aws_db_instance" "many" { count = 2 }
				output "instance" { value = aws_db_instance.this }
				output "all" { value = aws_db_instance.many }
				output "marked" {
					value     = aws_db_instance.this
					sensitive = true
				}`,
		})
		if got := g.Sensitivity(g.Root.Node("kubernetes_secret.db").References[0]); got != want {
			t.Errorf("%s: got %d, want %d", expression, got, want)
		}
	}
}

func TestAWorkloadTakesTheProviderThatTheTracerGivesIt(t *testing.T) {
	g := split(t, map[string]string{
		"main.tf": `
			terraform {
				required_providers {
					cloud = { source = "hashicorp/aws" }
				}
			}
			provider "cloud" { region = "eu-west-1" }
			provider "cloud" {
				alias  = "east"
				region = "us-east-1"
			}
			module "app" { source = "./app" }`,
		"app/main.tf": `
			data "aws_region" "this" {}
			resource "kubernetes_secret" "this" { data = data.aws_region.this }`,
	})
	if !g.Root.Node("provider.cloud").On(graph.New) || g.Root.Node("provider.cloud.east").On(graph.New) {
		t.Error("the new root must have the default configuration, under the root's own name for it, and no other")
	}
}
