//go:build integration

package integration

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
	o.try("sh", "../out/migrate.sh").expect(t, 1, `module.team["search"]`, "Nothing was changed")

	// A plan that would change something is named, and undoes the move.
	values := filepath.Join(o.new.dir, "values/web.yaml.tftpl")
	right := read(t, values)
	write(t, values, right+"extra: true\n")
	o.try("sh", "../out/migrate.sh", "--yes").expect(t, 1, "helm_release.web: update (", "values", "The states are restored")
	o.expectRestored()
	write(t, values, right)

	o.try("sh", "../out/migrate.sh", "--yes").expect(t, 0, "is split")
	for _, half := range []root{o.old, o.new} {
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

// killer stands in for the program. It logs each call, and kills the script's
// process group once the call with the number in $KILL_AFTER has ended.
const killer = `#!/bin/sh
%q "$@"
code=$?
echo "$1 ${2:-}" >>"$CALLS"
[ "$(wc -l <"$CALLS")" -ne "$KILL_AFTER" ] || kill -9 0
exit $code
`

// TestMigrateFinishesAfterAKill kills the script before, between and after the two
// pushes. With KILL_AT_EVERY_CALL set it tries every call, which takes many minutes.
func TestMigrateFinishesAfterAKill(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	o := newOrchard(t, "terraform")
	program, err := exec.LookPath("terraform")
	must(t, err)
	scratch, work := t.TempDir(), filepath.Dir(o.dir)
	wrapper, calls, start := filepath.Join(scratch, "terraform"), filepath.Join(scratch, "calls"), filepath.Join(scratch, "start")
	write(t, wrapper, fmt.Sprintf(killer, program))
	o.run("cp", "-a", work, start)
	migrate := func(killAfter int) outcome {
		shell{t: t}.run("sh", "-c", `rm -rf "$1" "$3" && cp -a "$2" "$1"`, "-", work, start, calls)
		env := append(slices.Clone(o.env), "TERRAFORM="+wrapper, "CALLS="+calls, fmt.Sprint("KILL_AFTER=", killAfter))
		return shell{t, o.dir, env}.try("setsid", "--wait", "sh", "../out/migrate.sh", "--yes")
	}
	states := func() string {
		return o.old.run("terraform", "state", "list") + o.new.run("terraform", "state", "list")
	}

	migrate(0).expect(t, 0)
	want, steps := states(), strings.Split(strings.TrimSpace(read(t, calls)), "\n")
	for i, step := range steps {
		isLastMove := step == "state mv" && steps[i+1] != step
		if !isLastMove && step != "state push" && os.Getenv("KILL_AT_EVERY_CALL") == "" {
			continue
		}
		if killed := migrate(i + 1); killed.code == 0 {
			t.Fatalf("the script outlived the kill after call %d, %s", i+1, step)
		}
		o.try("sh", "../out/migrate.sh", "--yes").expect(t, 0, "is split")
		if got := states(); got != want {
			t.Fatalf("after a kill at call %d, %s, the states hold\n%s\nand not\n%s", i+1, step, got, want)
		}
		o.run("sh", "../out/rollback.sh", "--yes")
		o.expectRestored()
		t.Logf("finished and rolled back after a kill at call %d of %d, %s", i+1, len(steps), step)
	}
	o.expectNoWrite()
}
