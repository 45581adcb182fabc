//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

const providerByContext = `
provider "kubernetes" {
  alias          = "p%[1]d"
  config_path    = "~/.kube/config"
  config_context = "gke_orchard_europe-west1_shop%[2]d-%[1]d"
}

resource "kubernetes_namespace_v1" "n%[1]d" {
  provider = kubernetes.p%[1]d
}
`

// fixable writes roots whose providers each name their cluster by a context, and returns their folder.
func (b bench) fixable(roots, providers int) string {
	dir := filepath.Join(b.dir, fmt.Sprintf("fixable-%d-%d", roots, providers))
	for root := range roots {
		var code strings.Builder
		for provider := range providers {
			fmt.Fprintf(&code, providerByContext, provider, root)
		}
		writeFile(filepath.Join(dir, fmt.Sprint("root", root), "main.tf"), code.String())
	}
	return dir
}
