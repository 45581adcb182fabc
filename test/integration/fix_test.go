//go:build integration

package integration

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// fixedRoot applies a root through its kubeconfig, fixes it, and points the kubeconfig at the bystander.
func fixedRoot(t *testing.T, live, bystander *cluster, name string, env []string, flags ...string) root {
	r := root{shell{t, t.TempDir(), terraformEnv(t, env...)}, "terraform"}
	must(t, os.CopyFS(r.dir, os.DirFS(filepath.Join("testdata/fix", name))))
	must(t, os.CopyFS(filepath.Join(r.dir, "chart"), os.DirFS("testdata/lifecycle/releases/chart")))
	path := filepath.Join(r.dir, "kubeconfig")
	write(t, path, strings.ReplaceAll(kubeconfigFor(live.url, live.ca), `"lab"`, `"`+contexts[name]+`"`))
	r.run("terraform", "init")
	if name == "written" {
		// The provider refuses a path where there is no file yet.
		r.run("terraform", "apply", "-auto-approve", "-target=local_sensitive_file.kubeconfig")
	}
	r.run("terraform", "apply", "-auto-approve")
	r.try(plangate, "scan").expect(t, 1, "kubeconfig-provider", "plangate fix")

	r.run(plangate, append([]string{"fix", "--write"}, flags...)...)
	r.try(plangate, "scan").expect(t, 0, "0 warnings")
	bystander.kubeconfig(path)
	r.run("terraform", "init")
	return r
}

var contexts = map[string]string{
	"eks":     "arn:aws:eks:eu-west-1:111122223333:cluster/orchard",
	"gke":     "gke_orchard_europe-west1_shop",
	"written": "lab",
}

func TestFixedRootsPlanNoChangeAndReachTheSameCluster(t *testing.T) {
	if !isolated(t) {
		return
	}
	clusters := startClusters(t, 2)
	live, bystander := clusters[0], clusters[1]
	eks := fakeEKS(t, live)
	response, err := http.Post(eks+"/clusters", "application/json", strings.NewReader(`{"name": "orchard"}`))
	must(t, err)
	must(t, response.Body.Close())
	authority := base64.StdEncoding.EncodeToString([]byte(read(t, live.ca)))
	gke := fakeGKE(t, live, authority)
	untouched := bystander.writes()

	for name, c := range map[string]struct {
		root  string
		env   []string
		flags []string
	}{
		"eks-token": {root: "eks", env: []string{"AWS_ENDPOINT_URL=" + eks}},
		"eks-exec":  {root: "eks", env: []string{"AWS_ENDPOINT_URL=" + eks}, flags: []string{"--auth=exec"}},
		"written":   {root: "written", env: []string{"TF_VAR_document=" + documentFor(live, authority)}},
		// The provider asks Google who it is, and tries again for minutes unless it is refused. The fake refuses as a proxy.
		"gke": {root: "gke", env: []string{"GOOGLE_CONTAINER_CUSTOM_ENDPOINT=" + gke + "/v1/", "HTTPS_PROXY=" + gke}},
	} {
		t.Run(name, func(t *testing.T) {
			r := fixedRoot(t, live, bystander, c.root, append(c.env, "TF_VAR_name="+name), c.flags...)
			before := live.objects()
			r.plan().expect(t, 0, "No changes")
			r.gate().expect(t, 0, "0 warnings")

			// Only a provider that reaches the same server can see that this is gone, and put it back.
			must(t, live.call(http.MethodDelete, "/api/v1/namespaces/default/configmaps/"+name+"-flags", "", io.Discard))
			r.plan().expect(t, 0, "1 to add, 0 to change")
			r.run("terraform", "apply", "tfplan")
			if after := live.objects(); len(after) != len(before) || maps.Equal(before, after) {
				t.Errorf("the object was not made again:\n%v\n%v", before, after)
			}
			if name == "eks-token" {
				r.edit("main.tf", "111122223333", "444455556666")
				r.try("terraform", "plan").expect(t, 1, "This is not the cluster that the kubeconfig led to")
			}
		})
	}
	if bystander.writes() != untouched {
		t.Error("something reached the other cluster")
	}
}

func documentFor(c *cluster, authority string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "second",
		"clusters": [
			{"name": "other", "cluster": {"server": "https://127.0.0.1:1"}},
			{"name": "lab", "cluster": {"server": %q, "certificate-authority-data": %q}}],
		"users": [{"name": "lab", "user": {"token": %q}}],
		"contexts": [
			{"name": "first", "context": {"cluster": "other", "user": "lab"}},
			{"name": "second", "context": {"cluster": "lab", "user": "lab"}}]}`, c.url, authority, labToken)
}

// fakeGKE knows one cluster, whose endpoint is the API server's.
func fakeGKE(t *testing.T, backing *cluster, authority string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/projects/orchard/locations/europe-west1/clusters/shop") {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]any{
			"name": "shop", "location": "europe-west1", "status": "RUNNING",
			"endpoint":   strings.TrimPrefix(backing.url, "https://"),
			"masterAuth": map[string]string{"clusterCaCertificate": authority},
			"legacyAbac": map[string]any{}, "networkConfig": map[string]any{},
		})
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// One root holds every recipe with each of its credentials, for the kubernetes, helm and kubectl providers.
func TestEachRecipeIsValid(t *testing.T) {
	if !isolated(t) {
		return
	}
	const aks = "/subscriptions/0/resourceGroups/shop/providers/Microsoft.ContainerService/managedClusters/shop"
	const cloudProviders = `terraform {
  required_providers {
    digitalocean = { source = "hashicorp/digitalocean" }
  }
}
provider "digitalocean" {}
provider "aws" { region = "us-east-1" }
provider "azurerm" {
  features {}
}
`
	r := root{shell{t, t.TempDir(), terraformEnv(t)}, "terraform"}
	// This package is from before there were mirrors, and installs its provider as a program.
	home := strings.TrimSpace(r.run("sh", "-c", "echo $HOME"))
	mirror := filepath.Join(home, "mirror/registry.terraform.io/hashicorp/digitalocean/1.20.0", runtime.GOOS+"_"+runtime.GOARCH)
	write(t, filepath.Join(mirror, "terraform-provider-digitalocean"), "#!/bin/sh\nexec terraform-provider-digitalocean_v1.20.0_x4\n")
	write(t, filepath.Join(r.dir, "main.tf"), cloudProviders)
	recipes := map[string][]string{
		"token":       {contexts["eks"], "me@shop.eu-west-1.eksctl.io", contexts["gke"], "do-ams3-shop"},
		"exec":        {contexts["eks"], contexts["gke"], aks, "do-ams3-shop"},
		"auto":        {aks},
		"certificate": {aks},
		"admin":       {aks},
	}
	for auth, contexts := range recipes {
		var code strings.Builder
		for i, context := range contexts {
			fmt.Fprintf(&code, `
provider "kubernetes" {
  alias          = "%[1]s%[2]d"
  config_context = %[3]q
}
provider "helm" {
  alias      = "%[1]s%[2]d"
  kubernetes = { config_context = %[3]q }
}
provider "kubectl" {
  alias          = "%[1]s%[2]d"
  config_context = %[3]q
}
data "kubectl_server_version" "%[1]s%[2]d" { provider = kubectl.%[1]s%[2]d }
data "kubernetes_all_namespaces" "%[1]s%[2]d" { provider = kubernetes.%[1]s%[2]d }
resource "helm_release" "%[1]s%[2]d" {
  provider = helm.%[1]s%[2]d
  name     = "web"
  chart    = "web"
}
`, auth, i, context)
		}
		write(t, filepath.Join(r.dir, auth+".tf"), code.String())
		r.run(plangate, "fix", "--write", "--auth", auth)
	}
	r.run("terraform", "init")
	r.run("terraform", "validate")
}
