//go:build integration

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// publish commits a module to a repository of its own, and returns its source at the tag v1.0.0.
func publish(t *testing.T, code string) (dir, source string) {
	git := shell{t: t, dir: t.TempDir()}
	write(t, filepath.Join(git.dir, "main.tf"), code)
	git.run("git", "init", "-q")
	git.run("git", "add", ".")
	git.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Add the module")
	git.run("git", "tag", "v1.0.0")
	return git.dir, "git::file://" + git.dir + "?ref=v1.0.0"
}

func TestGetFetchesTheModulesThatAVerdictHangsOn(t *testing.T) {
	for _, program := range []string{"terraform", "tofu"} {
		t.Run(program, func(t *testing.T) {
			_, inner := publish(t, `
resource "kind_cluster" "main" {}
output "endpoint" { value = kind_cluster.main.endpoint }`)
			clusterDir, cluster := publish(t, fmt.Sprintf(`
variable "required" {}
module "inner" { source = %q }
output "endpoint" { value = module.inner.endpoint }`, inner))
			_, apps := publish(t, `
terraform {
  required_providers {
    helm = { source = "hashicorp/helm", configuration_aliases = [helm.edge] }
  }
}
resource "helm_release" "web" { provider = helm.edge }`)

			// The other program is not on the PATH.
			bin := t.TempDir()
			path, err := exec.LookPath(program)
			must(t, err)
			must(t, os.Symlink(path, filepath.Join(bin, program)))
			sh := shell{t, t.TempDir(), []string{"PATH=" + bin + ":/usr/bin:/bin", "HOME=" + t.TempDir(), "CHECKPOINT_DISABLE=1"}}
			write(t, filepath.Join(sh.dir, "main.tf"), fmt.Sprintf(`module "cluster" { source = %q }
provider "kubernetes" { host = module.cluster.endpoint }
resource "kubernetes_namespace" "apps" {}
provider "helm" {
  alias      = "edge"
  kubernetes = { config_path = "~/.kube/config" }
}
module "apps" {
  source    = %q
  providers = { helm.edge = helm.edge }
}
module "unrelated" { source = "git::file:///absent" }
`, cluster, apps))

			sh.try(plangate, "scan").expect(t, 1, "`module.cluster` was not read", "`module.apps` was not read", "terraform get")
			fetched := sh.try(plangate, "scan", "--get").
				expect(t, 1, "same-state-cluster: `module.cluster.module.inner.kind_cluster.main`", "main.tf:1\n", "kubeconfig-provider: `provider.helm.edge`")
			if strings.Contains(fetched.stdout, "untraced-connection") || strings.Contains(fetched.stdout, "unrelated") {
				t.Errorf("something is still unread, or too much was fetched:\n%s", fetched.stdout)
			}
			if entries, _ := os.ReadDir(sh.dir); len(entries) != 1 {
				t.Errorf("the checkout now holds %v", entries)
			}
			sh.try(plangate, "audit", "--get", "-o", "json", ".").expect(t, 1, "module.cluster.module.inner.kind_cluster.main")

			// A pinned module comes from the cache. One that cannot be had still fails, with the cause.
			must(t, os.RemoveAll(clusterDir))
			sh.try(plangate, "scan", "--get").expect(t, 1, "same-state-cluster")
			sh.env = append(sh.env, "HOME="+t.TempDir())
			sh.try(plangate, "scan", "--get").expect(t, 1, "`module.cluster` was not read", "could not be fetched", "Failed to download module")
		})
	}
}
