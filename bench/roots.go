//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const moduleCall = `
module "m%[1]d" {
  source = "./modules/m%[1]d"
  name   = "${var.team}-%[1]d"
}
`

const moduleHead = `variable "name" {
  type = string
}

locals {
  labels = { app = var.name, team = upper(var.name) }
}
`

const resourcePair = `
resource "aws_sqs_queue" "q%[1]d" {
  name = "${var.name}-%[1]d"
  tags = local.labels
}

resource "kubernetes_config_map" "c%[1]d" {
  count = var.name != "" ? 1 : 0

  metadata {
    name   = var.name
    labels = local.labels
  }

  data = { queue = aws_sqs_queue.q%[1]d.url }
}
`

const repeatedCall = `
module "each" {
  source   = "./modules/m0"
  for_each = toset([%s])
  name     = each.key
}
`

const dashboard = `
resource "kubernetes_config_map" "dashboard" {
  data = {
    panels = <<EOT
%sEOT
  }
}
`

// root writes a mixed root with the extra blocks, and with modules of ten resources for them to call.
func (b bench) root(name, extra string, modules int) string {
	dir := filepath.Join(b.dir, name)
	module := []byte(moduleHead)
	for i := range 5 {
		module = fmt.Appendf(module, resourcePair, i)
	}
	for i := range modules {
		must(os.MkdirAll(fmt.Sprintf("%s/modules/m%d", dir, i), 0o700))
		// The comment makes each file differ, since equal files are parsed once.
		own := fmt.Sprintf("# Module %d\n%s", i, module)
		must(os.WriteFile(fmt.Sprintf("%s/modules/m%d/main.tf", dir, i), []byte(own), 0o600))
	}
	example, err := os.ReadFile("examples/same-state/main.tf")
	must(err)
	must(os.WriteFile(filepath.Join(dir, "main.tf"), append(example, extra...), 0o600))
	return dir
}

// source writes a root that calls n different modules.
func (b bench) source(n int) string {
	var calls []byte
	for i := range n {
		calls = fmt.Appendf(calls, moduleCall, i)
	}
	return b.root(fmt.Sprint("source-", n), string(calls), n)
}

// manyInstances writes a root that calls one module with n keys.
func (b bench) manyInstances(n int) string {
	keys := repeat(n, func(i int) string { return fmt.Sprintf(`"team%d"`, i) })
	return b.root(fmt.Sprint("instances-", n), fmt.Sprintf(repeatedCall, keys), 1)
}

// heredoc writes a root with a string of n lines.
func (b bench) heredoc(n int) string {
	lines := strings.Repeat("width: 12\n", n)
	return b.root(fmt.Sprint("heredoc-", n), fmt.Sprintf(dashboard, lines), 1)
}

const switchedWorkload = `
variable "tenants" {
  default = []
}

resource "kubernetes_namespace_v1" "tenant" {
  for_each = toset(var.tenants)
}
`

// environments writes a root of ten modules with n var files, each of which gives it other workloads.
func (b bench) environments(n int) string {
	calls := []byte(switchedWorkload)
	for i := range 10 {
		calls = fmt.Appendf(calls, moduleCall, i)
	}
	dir := b.root(fmt.Sprint("environments-", n), string(calls), 10)
	for i := range n {
		writeFile(filepath.Join(dir, "env", fmt.Sprintf("site%d.tfvars", i)), fmt.Sprintf("tenants = [\"t%d\"]\n", i))
	}
	return dir
}
