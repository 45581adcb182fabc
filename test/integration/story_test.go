//go:build integration

package integration

import (
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestATagChangeBreaksAMixedStateAndSplitMendsIt(t *testing.T) {
	if isolated(t) {
		splitStory(t, "terraform")
	}
}

func TestSplitWorksWithOpenTofu(t *testing.T) {
	if isolated(t) {
		splitStory(t, "tofu")
	}
}

func splitStory(t *testing.T, program string) {
	work, live := t.TempDir(), startClusters(t, 1)[0]
	must(t, os.CopyFS(work, os.DirFS("testdata/story")))
	env := terraformEnv(t, "AWS_ENDPOINT_URL="+fakeEKS(t, live))
	in := func(path string) string { return filepath.Join(work, path) }
	replace := func(path, old, replacement string) {
		write(t, in(path), strings.Replace(read(t, in(path)), old, replacement, 1))
	}

	// The cluster's module comes from git, so the user cannot edit it.
	shell{t, in("eks"), env}.run("sh", "-c", "git init -q && git add . && git -c user.name=lab -c user.email=lab@lab.invalid commit -qm module")
	replace("root/main.tf", "../eks", "git::file://"+in("eks"))
	old := root{shell{t, in("root"), env}, program}
	old.run(program, "init")
	old.run(program, "apply", "-auto-approve")
	before := live.objects()
	if len(before) != 6 || before["kube-system/aws-auth"] == "" {
		t.Fatalf("the cluster holds %v", before)
	}

	old.plan("-var=team=red").expect(t, 1, "http://localhost")
	old.gate().expect(t, 1, "same-state-cluster", "unstable-connection", "the pending change to `module.eks.aws_eks_cluster.this`")

	// From here on, the steps are those that split writes.
	old.run(plangate, "split", "plan.json", "--method", "import", "--out", in("out"))
	outcome{stdout: read(t, in("out/README.md"))}.expect(t, 0,
		"Write `kubernetes_config_map_v1.aws_auth` to match `module.eks.kubernetes_config_map_v1.aws_auth[0]`",
		"Copy `module.apps`.", "Copy `kubernetes_config_map_v1.team`.", "Copy `helm_release.web`.", "set `manage_aws_auth` to false")
	must(t, os.CopyFS(in("out/new"), os.DirFS(in("new"))))
	for _, moved := range []string{"workloads.tf", "aws.tf", "apps", "chart"} {
		old.run("cp", "-r", moved, in("out/new"))
	}
	fresh := root{shell{t, in("out/new"), env}, program}
	fresh.run(program, "init")
	fresh.plan().expect(t, 0, "6 to import, 0 to add", "0 to destroy")
	fresh.gate().expect(t, 0, "0 warnings, 0 failures")
	fresh.run(program, "apply", "tfplan")

	old.run("cp", in("out/old/removed.tf"), ".")
	old.run("rm", "workloads.tf")
	replace("root/main.tf", "manage_aws_auth = true", "manage_aws_auth = false")
	old.plan().expect(t, 0, "0 to destroy")
	old.gate().expect(t, 0)
	old.run(program, "apply", "tfplan")
	old.run("rm", "removed.tf", "kubernetes.tf", in("out/new/imports.tf"))

	old.plan("-var=team=red").expect(t, 0, "1 to change")
	old.gate().expect(t, 0, "0 warnings, 0 failures")
	old.run(program, "apply", "tfplan")
	fresh.plan().expect(t, 0, "No changes")
	if after := live.objects(); !maps.Equal(before, after) {
		t.Errorf("objects were deleted or made again:\n%v\n%v", before, after)
	}
}

func TestTheGateBlocksADestroyThatWouldHitAnotherCluster(t *testing.T) {
	if !isolated(t) {
		return
	}
	clusters := startClusters(t, 2)
	intended, bystander := clusters[0], clusters[1]
	must(t, bystander.call(http.MethodPost, "/api/v1/namespaces/kube-system/configmaps", `{"metadata": {"name": "aws-auth"}}`, io.Discard))
	r := root{shell{t, t.TempDir(), terraformEnv(t)}, "terraform"}
	must(t, os.CopyFS(r.dir, os.DirFS("testdata/wrong-cluster")))
	intended.kubeconfig(filepath.Join(r.dir, "kubeconfig"))
	r.run("terraform", "init")
	r.run("terraform", "apply", "-auto-approve")

	bystander.kubeconfig(filepath.Join(r.dir, "kubeconfig"))
	r.plan("-destroy").expect(t, 0, "1 to destroy")
	r.gate().expect(t, 1, "kubeconfig-provider", "kubernetes_config_map_v1.aws_auth")

	// This is what the gate prevented.
	r.run("terraform", "apply", "tfplan")
	if bystander.objects()["kube-system/aws-auth"] != "" || intended.objects()["kube-system/aws-auth"] == "" {
		t.Error("the destroy did not hit the wrong cluster, so this test proves nothing")
	}
}
