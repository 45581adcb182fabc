//go:build integration

package integration

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const licenceKey = "planted-licence-key"

// orchard is an applied mixed root, with the split's patch applied to its repository.
type orchard struct {
	shell
	live     *cluster
	old, new root
	// objects and writes are the old state's addresses and the audit log's length before the split.
	objects string
	writes  int
}

func newOrchard(t *testing.T, program string) *orchard {
	live := startClusters(t, 1)[0]
	env := terraformEnv(t, "AWS_ENDPOINT_URL="+fakeEKS(t, live), "TERRAFORM="+program)
	dir := filepath.Join(t.TempDir(), "a repository")
	must(t, os.CopyFS(dir, os.DirFS("testdata/orchard")))
	o := &orchard{
		shell: shell{t, dir, env}, live: live,
		old: root{shell{t, filepath.Join(dir, "envs/prod"), env}, program},
		new: root{shell{t, filepath.Join(dir, "envs/prod-workloads"), env}, program},
	}
	o.run("mv", "gitignore", ".gitignore")
	write(t, filepath.Join(o.old.dir, "secret.auto.tfvars"), fmt.Sprintf("licence_key = %q\n", licenceKey))
	o.old.run(program, "init")
	if program == "tofu" {
		o.old.run(program, "workspace", "new", "blue")
	}
	o.old.run(program, "apply", "-auto-approve")
	o.run("sh", "-c", "git init -q && git add . && git -c user.name=lab -c user.email=lab@lab.invalid commit -qm mixed")
	o.objects = o.old.run(program, "state", "list")
	o.writes = live.writes()
	if o.writes == 0 {
		t.Fatal("the audit log missed the apply, so it would miss any other write too")
	}

	o.run(plangate, "split", "envs/prod", "--out", "../out")
	o.try("grep", "-r", licenceKey, "../out").expect(t, 1)
	o.run("git", "apply", "../out/split.patch")
	return o
}

func (o *orchard) expectNoWrite() {
	o.t.Helper()
	if writes := o.live.writes(); writes != o.writes {
		o.t.Fatalf("the cluster got %d writes:\n%s", writes-o.writes, read(o.t, o.live.auditLog))
	}
}

func (o *orchard) expectRestored() {
	o.t.Helper()
	inOld, inNew := o.old.run(o.old.program, "state", "list"), o.new.try(o.new.program, "state", "list").stdout
	if inOld != o.objects || inNew != "" {
		o.t.Fatalf("the old state had\n%s\nand now has\n%s\nThe new one has\n%s", o.objects, inOld, inNew)
	}
}

func TestSplitMovesTheStateWithNoWriteToTheCluster(t *testing.T) {
	t.Parallel()
	if isolated(t) {
		moveAndRollBack(t, "terraform")
	}
}

func TestSplitMovesTheStateOfAWorkspaceWithOpenTofu(t *testing.T) {
	t.Parallel()
	if isolated(t) {
		moveAndRollBack(t, "tofu")
	}
}

func moveAndRollBack(t *testing.T, program string) {
	o := newOrchard(t, program)
	o.try("sh", "../out/migrate.sh").expect(t, 1, `module.team["search"]`, "wrote neither state")

	// A plan that would change something is named, and nothing is written.
	apps := filepath.Join(o.new.dir, "apps.tf")
	right := read(t, apps)
	write(t, apps, strings.Replace(right, `name = "db"`, `name = "database"`, 1))
	o.try("sh", "../out/migrate.sh", "--yes").expect(t, 1, "helm_release.web: update (", "set_sensitive", "wrote neither state")
	o.expectRestored()
	write(t, apps, right)

	o.try("sh", "../out/migrate.sh", "--yes").expect(t, 0, "is split")
	for _, half := range []root{o.old, o.new} {
		half.run(program, "init")
		if program == "tofu" {
			half.run(program, "workspace", "select", "blue")
		}
		half.plan().expect(t, 0, "No changes")
		half.gate().expect(t, 0, "0 failures")
	}
	moved := o.new.run(program, "state", "list")
	outcome{stdout: moved}.expect(t, 0, "random_password.session", "terraform_data.record", "module.eks.kubernetes_config_map_v1.aws_auth")
	if outputs := o.old.run(program, "output", "-json"); strings.Contains(outputs, "k8s-aws-v1") || strings.Contains(moved, "random_password.db") {
		t.Errorf("a token is an output, or the shared password moved:\n%s", moved)
	}
	must(t, filepath.WalkDir(filepath.Join(o.dir, "../out/state"), func(name string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("others can read %s", name)
		}
		return err
	}))

	// The change that broke the mixed root now works, and the rollback keeps it.
	o.old.plan("-var=team=red").expect(t, 0, "0 to add, 1 to change, 0 to destroy")
	o.old.gate().expect(t, 0)
	o.old.run(program, "apply", "tfplan")
	o.new.run(program, "plan", "-detailed-exitcode")

	o.run("sh", "../out/rollback.sh", "--yes")
	o.expectRestored()
	o.run("git", "apply", "--reverse", "../out/split.patch")
	o.old.run(program, "init")
	o.old.run(program, "plan", "-detailed-exitcode", "-var=team=red")
	o.expectNoWrite()
}
