//go:build integration

package integration

import (
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const authMapPath = "/api/v1/namespaces/kube-system/configmaps"

// copyOfRoot returns an initialised copy of a folder in testdata/lifecycle.
func copyOfRoot(t *testing.T, name string, env ...string) root {
	r := root{shell{t, t.TempDir(), terraformEnv(t, env...)}, "terraform"}
	must(t, os.CopyFS(r.dir, os.DirFS(filepath.Join("testdata/lifecycle", name))))
	r.run("terraform", "init")
	return r
}

func (r root) edit(file, old, replacement string) {
	r.t.Helper()
	content := read(r.t, r.dir, file)
	if !strings.Contains(content, old) {
		r.t.Fatalf("%s lacks %q", file, old)
	}
	write(r.t, filepath.Join(r.dir, file), strings.Replace(content, old, replacement, 1))
}

// pass plans, wants the gate to let the plan through, and applies it.
func (r root) pass(args ...string) outcome {
	r.t.Helper()
	r.plan(args...).expect(r.t, 0)
	verdict := r.gate().expect(r.t, 0)
	r.run(r.program, "apply", "tfplan")
	return verdict
}

func TestAnotherClusterIsStoppedAndARebuiltOneHasAWayThrough(t *testing.T) {
	if !isolated(t) {
		return
	}
	clusters := startClusters(t, 2)
	first, second := clusters[0], clusters[1]
	r := copyOfRoot(t, "workloads", "TF_VAR_endpoint="+first.url)
	toSecond := "-var=endpoint=" + second.url
	r.pass()

	must(t, first.call(http.MethodDelete, "/api/v1/namespaces/default/configmaps/flags", "", io.Discard))
	must(t, first.call(http.MethodPost, "/api/v1/namespaces/default/configmaps", `{"metadata": {"name": "flags"}}`, io.Discard))
	r.pass().expect(t, 0, "0 warnings")

	r.plan(toSecond).expect(t, 0)
	r.gate().expect(t, 0, "WARN", "changed-cluster", "its workloads have vanished")

	must(t, second.call(http.MethodPost, authMapPath, `{"metadata": {"name": "aws-auth"}, "data": {"mapRoles": "theirs"}}`, io.Discard))
	r.plan(toSecond).expect(t, 0, "1 to change")
	r.gate().expect(t, 1, "changed-cluster", "-refresh-only")
	r.plan(toSecond, "-target=kubernetes_config_map.aws_auth").expect(t, 0, "1 to change")
	r.gate().expect(t, 1, "changed-cluster")

	// Now the second cluster stands for the first one, rebuilt.
	r.pass(toSecond, "-refresh-only").expect(t, 0, "WARN", "changed-cluster")
	r.pass(toSecond).expect(t, 0, "0 warnings")
	if second.objects()["default/flags"] == "" {
		t.Error("the rebuilt cluster did not get its workloads")
	}
}

func TestReleasesShowAnotherCluster(t *testing.T) {
	if !isolated(t) {
		return
	}
	clusters := startClusters(t, 2)
	theirs := copyOfRoot(t, "releases", "TF_VAR_endpoint="+clusters[1].url)
	ours := copyOfRoot(t, "releases", "TF_VAR_endpoint="+clusters[0].url)
	theirs.pass("-var=text=theirs")
	// A release records the time of its first install in whole seconds.
	time.Sleep(time.Second)
	ours.pass("-var=text=first")
	ours.pass("-var=text=second").expect(t, 0, "0 warnings")

	ours.plan("-var=text=third", "-var=endpoint="+clusters[1].url).expect(t, 0, "2 to change")
	ours.gate().expect(t, 1, "changed-cluster")
}

func TestTheWaysPastALockoutKeepAwsAuth(t *testing.T) {
	if !isolated(t) {
		return
	}
	live := startClusters(t, 1)[0]
	r := copyOfRoot(t, "workloads", "TF_VAR_endpoint="+live.url)
	r.pass()
	before := live.objects()

	r.plan("-replace=kubernetes_config_map.aws_auth").expect(t, 0)
	r.gate().expect(t, 1, "cluster-lockout", "replaces")

	r.edit("main.tf", `"kubernetes_config_map" "aws_auth"`, `"kubernetes_config_map_v1" "aws_auth"`)
	r.plan().expect(t, 0, "1 to destroy")
	r.gate().expect(t, 1, "cluster-lockout", "does not show the cluster's authentication mode")
	write(t, filepath.Join(r.dir, "rename.tf"), `
removed {
  from = kubernetes_config_map.aws_auth
  lifecycle { destroy = false }
}
import {
  to = kubernetes_config_map_v1.aws_auth
  id = "kube-system/aws-auth"
}`)
	r.pass()
	if after := live.objects(); !maps.Equal(before, after) {
		t.Fatalf("objects were deleted or made again:\n%v\n%v", before, after)
	}

	r.run("rm", "rename.tf")
	r.edit("main.tf", `"kubernetes_config_map_v1" "aws_auth" {`, `"kubernetes_config_map_v1" "other" {`+"\n count = 0")
	r.plan().expect(t, 0, "1 to destroy")
	r.gate().expect(t, 1, "cluster-lockout")
	r.plan("-destroy", "-target=kubernetes_config_map_v1.aws_auth").expect(t, 0, "1 to destroy")
	r.gate().expect(t, 0)
	write(t, filepath.Join(r.dir, "delete.tf"), "removed {\n from = kubernetes_config_map_v1.aws_auth\n lifecycle { destroy = true }\n}")
	r.pass()
	if live.objects()["kube-system/aws-auth"] != "" {
		t.Error("the deletion that was meant did not happen")
	}
}

// The steps are those of the rule's page, for a module and for a resource of the user's own.
func TestTheWayFromAwsAuthToAccessEntries(t *testing.T) {
	if !isolated(t) {
		return
	}
	live := startClusters(t, 1)[0]
	blocks := regexp.MustCompile("(?s)```terraform\n(.*?)```").FindAllStringSubmatch(read(t, top, "docs/rules/cluster-lockout.md"), -1)

	plain := copyOfRoot(t, "workloads", "TF_VAR_endpoint="+live.url)
	plain.edit("main.tf", `"kubernetes_config_map" "aws_auth"`, `"kubernetes_config_map_v1" "aws_auth"`)
	plain.pass()
	before := live.objects()
	plain.edit("main.tf", `"kubernetes_config_map_v1" "aws_auth" {`, `"kubernetes_config_map_v1" "other" {`+"\n count = 0")
	write(t, filepath.Join(plain.dir, "forget.tf"), blocks[0][1])
	plain.pass()

	r := copyOfRoot(t, "eks", "AWS_ENDPOINT_URL="+fakeEKS(t, live))
	r.run("terraform", "apply", "-auto-approve")
	r.edit("main.tf", "manage_aws_auth_configmap = true", "manage_aws_auth_configmap = false")
	r.plan().expect(t, 0, "1 to destroy")
	r.gate().expect(t, 1, "unforgotten-workloads", "`moved`")
	write(t, filepath.Join(r.dir, "forget.tf"), blocks[1][1])
	r.pass()
	r.pass("-var=mode=API_AND_CONFIG_MAP").expect(t, 0, "0 warnings")
	r.pass("-var=mode=API").expect(t, 0, "WARN", "cluster-lockout", "access entries alone")

	var authMap strings.Builder
	must(t, live.call(http.MethodGet, authMapPath+"/aws-auth", "", &authMap))
	if !maps.Equal(before, live.objects()) || !strings.Contains(authMap.String(), "role/nodes") {
		t.Errorf("aws-auth did not survive: %s", authMap.String())
	}
}

func TestTheWaysPastATeardownAndAReplacement(t *testing.T) {
	if !isolated(t) {
		return
	}
	live := startClusters(t, 1)[0]
	must(t, live.call(http.MethodPost, authMapPath, `{"metadata": {"name": "aws-auth"}}`, io.Discard))
	r := copyOfRoot(t, "eks", "AWS_ENDPOINT_URL="+fakeEKS(t, live), `TF_VAR_teams=["a b"]`)
	r.run("terraform", "apply", "-auto-approve")

	r.plan("-destroy").expect(t, 0)
	verdict := r.try(plangate, "test", "plan.json", "-o", "json").expect(t, 1, "cluster-teardown")
	targets := regexp.MustCompile("`terraform destroy (-target[^`]*)`").FindStringSubmatch(verdict.stdout)[1]
	r.run("sh", "-c", "terraform plan -destroy -out=tfplan "+strings.ReplaceAll(targets, `\"`, `"`)+" && terraform show -json tfplan >plan.json")
	r.gate().expect(t, 0)
	r.run("terraform", "apply", "tfplan")
	r.plan("-destroy").expect(t, 0, "1 to destroy")
	r.gate().expect(t, 0)

	// The state now holds only the cluster, as after a split.
	r.edit("main.tf", "manage_aws_auth_configmap = true", "manage_aws_auth_configmap = false")
	r.plan("-var=teams=[]", "-var=role=other").expect(t, 0, "must be replaced")
	r.gate().expect(t, 1, "cluster-replacement", "`role_arn`", "-replace=module.eks.aws_eks_cluster.this")
	r.plan("-var=teams=[]", "-var=role=other", "-replace=module.eks.aws_eks_cluster.this").expect(t, 0)
	r.gate().expect(t, 0, "0 warnings")

	write(t, filepath.Join(r.dir, "main.tf"), strings.NewReplacer("module.eks", "module.cluster", `module "eks"`, `module "cluster"`).Replace(read(t, r.dir, "main.tf")))
	r.run("terraform", "get")
	r.plan("-var=teams=[]").expect(t, 0, "1 to destroy")
	r.try(plangate, "test", "plan.json", "-o", "json").expect(t, 1, "cluster-replacement", "`from = module.eks` and `to = module.cluster`")
	write(t, filepath.Join(r.dir, "moved.tf"), "moved {\n from = module.eks\n to = module.cluster\n}")
	r.plan("-var=teams=[]").expect(t, 0, "0 to destroy")
	r.gate().expect(t, 0, "0 warnings")
}
