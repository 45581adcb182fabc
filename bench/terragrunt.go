//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// terragrunt times repositories whose units all include one file, which decodes a document
// with an entry for each of them.
func (b bench) terragrunt() {
	header("Units", "`scan --recursive`", "`scan` of one changed unit", "`terragrunt render --all`",
		"Times as fast: all", "One")
	for _, units := range []int{100, 1000} {
		dir := b.units(units)
		ours := b.measure(
			[]string{b.binary, "scan", "--recursive", dir},
			[]string{b.binary, "scan", filepath.Join(dir, "live/unit7/terragrunt.hcl")},
		)
		// One run of it takes minutes.
		theirs := b.once([]string{"terragrunt", "render", "--all", "--json", "--log-disable", "--working-dir", dir})
		ratio := func(c cost) string { return fmt.Sprintf("%.0fx", theirs.time.Seconds()/c.time.Seconds()) }
		row(fmt.Sprint(units), ours[0].String(), ours[1].String(), theirs.String(), ratio(ours[0]), ratio(ours[1]))
	}
}

const sharedInclude = `locals {
  fleet    = yamldecode(file(find_in_parent_folders("fleet.yaml")))
  by_name  = { for unit in local.fleet.units : unit.name => unit }
  settings = merge(local.fleet.defaults, local.by_name[basename(get_terragrunt_dir())])
}
terraform { source = "${get_repo_root()}/modules//app" }
generate "provider" {
  path      = "provider.tf"
  if_exists = "overwrite"
  contents  = <<-EOF
    provider "kubernetes" {
      host = "${local.settings.host}"
    }
  EOF
}
inputs = local.settings
`

// units writes such a repository, and returns its folder.
func (b bench) units(count int) string {
	const entry = "  - name: unit%d\n    host: https://c%[1]d.example\n    labels: {team: t%[1]d, tier: web, zone: a}\n"
	dir := filepath.Join(b.dir, fmt.Sprint("units", count))
	var fleet strings.Builder
	fleet.WriteString("defaults: {replicas: 2}\nunits:\n")
	for i := range count {
		fmt.Fprintf(&fleet, entry, i)
		unit := filepath.Join(dir, "live", fmt.Sprint("unit", i), "terragrunt.hcl")
		writeFile(unit, `include "root" { path = find_in_parent_folders("root.hcl") }`+"\n")
	}
	writeFile(filepath.Join(dir, "fleet.yaml"), fleet.String())
	writeFile(filepath.Join(dir, "root.hcl"), sharedInclude)
	writeFile(filepath.Join(dir, "modules/app/main.tf"),
		"variable \"name\" {}\nresource \"kubernetes_namespace_v1\" \"a\" {\n  metadata { name = var.name }\n}\n")
	must(exec.Command("git", "init", "-q", dir).Run())
	return dir
}
