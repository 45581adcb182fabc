package migrate

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/state"
	"github.com/plangate/plangate/runtask/fakehcp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, name, content string) {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o700)))
}

func git(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("git", args...).Output()
	must(t, err)
	return string(output)
}

// patched makes the working directory a repository with a split's patch applied, and ../out what split wrote.
func patched(t *testing.T, described manifest.Manifest, before, after map[string]string) {
	dir := filepath.Join(t.TempDir(), "repository")
	must(t, os.Mkdir(dir, 0o755))
	t.Chdir(dir)
	git(t, "init", "-q")
	for name, content := range before {
		write(t, name, content)
	}
	git(t, "add", "-A")
	unpatched := strings.TrimSpace(git(t, "write-tree"))
	for name, content := range after {
		write(t, name, content)
	}
	git(t, "add", "-A")
	write(t, "../out/"+manifest.PatchFile, git(t, "diff", "--cached", "--no-renames", unpatched))
	encoded, err := described.Encode()
	must(t, err)
	write(t, "../out/"+manifest.File, string(encoded))
}

// run migrates, and checks the output and the error for each part. It returns the error.
func run(t *testing.T, options Options, parts ...string) error {
	t.Helper()
	var output strings.Builder
	options.Dir = "../out"
	options.Stdout = &output
	options.Yes = options.Stdin == nil
	err := Run(t.Context(), options)
	said := fmt.Sprint(output.String(), err)
	for _, part := range parts {
		if !strings.Contains(said, part) {
			t.Fatalf("want %q in\n%s", part, said)
		}
	}
	if strings.Contains(said, "planted") {
		t.Fatalf("a secret is in\n%s", said)
	}
	return err
}

func mixedState(lineage string) []byte {
	return fmt.Appendf(nil, `{"version": 4, "serial": 3, "lineage": %q, "outputs": {}, "resources": [
		{"mode": "managed", "type": "eks_cluster", "name": "main", "provider": "p", "instances": [{"attributes": {"id": "c"}}]},
		{"mode": "managed", "type": "k8s_map", "name": "app", "provider": "p", "instances": [{"attributes": {"id": "planted"}}]}]}`, lineage)
}

func addresses(t *testing.T, content []byte) string {
	t.Helper()
	f, err := state.Parse(content)
	must(t, err)
	return strings.Join(state.Names(f.Managed()), " ")
}

var (
	resourceBlock = regexp.MustCompile(`resource "(\w+)" "(\w+)"`)
	outputBlock   = regexp.MustCompile(`output "(\w+)"`)
)

// planOf compares the resource blocks of some code with a state.
func planOf(code string, content []byte) []byte {
	f, _ := state.Parse(content)
	actions := map[string]string{}
	for _, match := range resourceBlock.FindAllStringSubmatch(code, -1) {
		actions[match[1]+"."+match[2]] = "create"
	}
	for _, address := range state.Names(f.Managed()) {
		actions[address] = map[string]string{"": "delete", "create": "no-op"}[actions[address]]
	}
	var changes, outputs []string
	for address, action := range actions {
		changes = append(changes, fmt.Sprintf(`{"address": %q, "mode": "managed", "change": {"actions": [%q]}}`, address, action))
	}
	for _, match := range outputBlock.FindAllStringSubmatch(code, -1) {
		outputs = append(outputs, fmt.Sprintf(`%q: {"value": "planted", "type": "string", "sensitive": true}`, match[1]))
	}
	return fmt.Appendf(nil, `{"format_version": "1.2", "resource_changes": [%s], "planned_values": {"outputs": {%s}}}`+"\n",
		strings.Join(changes, ","), strings.Join(outputs, ","))
}

const (
	clusterCode  = "resource \"eks_cluster\" \"main\" {}\n"
	workloadCode = "resource \"k8s_map\" \"app\" {}\nvariable \"size\" {}\nvariable \"password\" {}\n"
	outputCode   = "output \"endpoint\" {}\n"
)

func appRoot() manifest.Root {
	return manifest.Root{Old: "live/app", New: "live/app-workloads", Moves: []manifest.Move{{From: "k8s_map.app", To: "k8s_map.app"}}}
}

// estate is a server whose workspaces with a tag are those of a split root.
type estate struct {
	*fakehcp.Estate
	t *testing.T
	// onPlan may fail a plan.
	onPlan func(fakehcp.Job) error
}

func newEstate(t *testing.T, workspaces ...*fakehcp.Workspace) *estate {
	server := fakehcp.New()
	e := &estate{t: t, Estate: &fakehcp.Estate{Organization: "acme", Token: "planted-token"}}
	e.Plan = e.plan
	server.ServeEstate(e.Estate, workspaces...)
	t.Cleanup(func() {
		e.Close()
		server.Close()
		if breaches := server.Breaches(); len(breaches) > 0 {
			t.Error(breaches)
		}
	})
	t.Setenv("TFE_TOKEN", e.Token)
	t.Setenv("TF_WORKSPACE", "")
	trust(t, e.API.Certificate().Raw)
	cloud := func(tag string) string {
		return fmt.Sprintf("terraform {\n cloud {\n hostname = %q\n organization = \"acme\"\n workspaces { tags = [%q] }\n }\n}\n",
			strings.TrimPrefix(e.API.URL, "https://"), tag)
	}
	root := appRoot()
	root.WorkspaceSuffix = "-workloads"
	root.Reader = "data.tfe_outputs.cluster"
	patched(t, manifest.Manifest{Roots: []manifest.Root{root}},
		map[string]string{"live/app/main.tf": cloud("eks") + clusterCode + workloadCode},
		map[string]string{"live/app/main.tf": cloud("eks") + clusterCode + outputCode, "live/app-workloads/main.tf": cloud("eks-workloads") + workloadCode})
	return e
}

func (e *estate) plan(job fakehcp.Job) ([]byte, error) {
	if e.onPlan != nil {
		if err := e.onPlan(job); err != nil {
			return nil, err
		}
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(job.Archive))
	for archive := tar.NewReader(unzipped); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err == nil && header.Name == path.Join(job.WorkingDirectory, "main.tf") {
			code, err := io.ReadAll(archive)
			return planOf(string(code), job.State), err
		}
	}
	return nil, errors.New("Error: No configuration files")
}

// expect checks what a workspace's state holds, and that it is not left locked.
func (e *estate) expect(name, want string) {
	e.t.Helper()
	e.With(name, func(w *fakehcp.Workspace) {
		if got := addresses(e.t, w.State()); got != want || w.LockedBy != "" {
			e.t.Errorf("%s holds %q and not %q, or is locked by %q", name, got, want, w.LockedBy)
		}
	})
}

func mixedWorkspace(name string) *fakehcp.Workspace {
	return &fakehcp.Workspace{
		Attributes: map[string]any{"name": name, "working-directory": "app", "terraform-version": "1.9.8", "auto-apply": true},
		Tags:       []string{"eks"}, States: [][]byte{mixedState(name)},
	}
}

func TestANewWorkspaceIsMadeLikeTheOld(t *testing.T) {
	old := mixedWorkspace("prod")
	old.Project = "prj-platform"
	old.Attributes["execution-mode"] = "agent"
	old.Attributes["agent-pool-id"] = "apool-1"
	old.Attributes["vcs-repo"] = map[string]any{"identifier": "acme/infra", "branch": "main", "oauth-token-id": "ot-1"}
	old.Attributes["trigger-patterns"] = []string{"/live/app/**", "/modules/**"}
	old.Sets = []string{"varset-aws"}
	old.Attachment = &fakehcp.Attachment{Level: "mandatory", Stages: []string{"pre_apply"}}
	password := fakehcp.Variable{Key: "password", Value: "planted", Category: "terraform", Sensitive: true}
	size := fakehcp.Variable{Key: "size", Value: "planted", Category: "terraform"}
	dynamic := fakehcp.Variable{Key: "TFC_AWS_PROVIDER_AUTH", Value: "true", Category: "env"}
	old.Variables = []fakehcp.Variable{size, dynamic, password, {Key: "cluster_only", Category: "terraform", Sensitive: true}}
	e := newEstate(t, old)

	must(t, run(t, Options{DryRun: true}, "create the workspace `prod-workloads`", "no state was written"))
	if !errors.Is(run(t, Options{Stdin: strings.NewReader("no\n")}, "create the workspace"), ErrDeclined) {
		t.Error("the answer was not heard")
	}
	e.With("prod-workloads", func(w *fakehcp.Workspace) {
		if w != nil {
			t.Error("the workspace was made unasked")
		}
	})

	_ = run(t, Options{}, "only you can do", "variable `password`", "use the roles of `prod`", "wrote neither state")
	_ = run(t, Options{}, "only you can do", "variable `password`", "wrote neither state")
	e.expect("prod", "eks_cluster.main k8s_map.app")
	e.With("prod-workloads", func(w *fakehcp.Workspace) {
		got, _ := json.Marshal(w)
		for _, part := range []string{
			`"terraform-version":"1.9.8"`, `"execution-mode":"agent"`, `"agent-pool-id":"apool-1"`, `"auto-apply":false`, `"queue-all-runs":false`,
			`"working-directory":"app-workloads"`, `"identifier":"acme/infra"`, `"oauth-token-id":"ot-1"`, `["/live/app-workloads/**","/modules/**"]`,
			`"Project":"prj-platform"`, `"Tags":["eks-workloads"]`, `"Sets":["varset-aws"]`, `{"Level":"mandatory","Stages":["pre_apply"]}`,
		} {
			if !strings.Contains(string(got), part) {
				t.Errorf("%s is not in %s", part, got)
			}
		}
		if !slices.Equal(w.Variables, []fakehcp.Variable{size, dynamic}) || !slices.Equal(old.Consumers, []string{"prod-workloads"}) {
			t.Errorf("it has the variables %v, and %v may read the old state", w.Variables, old.Consumers)
		}
		w.Variables = append(w.Variables, password)
	})

	e.onPlan = func(fakehcp.Job) (err error) {
		e.With("prod", func(w *fakehcp.Workspace) {
			if len(w.States) > 1 && w.LockedBy == "" {
				err = errors.New("Error: other runs are not held off")
			}
		})
		return err
	}
	must(t, run(t, Options{}, "prod: is split", "Every environment has moved"))
	e.expect("prod", "eks_cluster.main")
	e.expect("prod-workloads", "k8s_map.app")
	must(t, run(t, Options{}, "prod: is split already"))
	must(t, run(t, Options{Rollback: true}, "prod: is rolled back", "Revert the patch"))
	e.expect("prod", "eks_cluster.main k8s_map.app")
	e.expect("prod-workloads", "")
}

func TestAWorkspaceThatTheTeamMadeIsUsedAsItIs(t *testing.T) {
	old := mixedWorkspace("prod")
	old.Variables = []fakehcp.Variable{{Key: "size", Category: "terraform"}}
	made := &fakehcp.Workspace{Attributes: map[string]any{"name": "prod-workloads", "working-directory": "live/app-workloads"}}
	e := newEstate(t, old, made)
	e.onPlan = func(job fakehcp.Job) error {
		if job.Workspace == "prod-workloads" {
			return errors.New("│ Error: No value for required variable\n│ planted")
		}
		return nil
	}
	_ = run(t, Options{}, "cannot yet plan", "Error: No value for required variable", "wrote neither state")

	// A failure that only the whole plan shows takes the objects back.
	e.onPlan = func(job fakehcp.Job) error {
		if job.Workspace == "prod-workloads" && len(job.Targets) == 0 {
			return errors.New("Error: Unauthorized")
		}
		return nil
	}
	_ = run(t, Options{}, "Error: Unauthorized", "live/app holds 2 objects, and that of live/app-workloads holds 0")
	e.expect("prod", "eks_cluster.main k8s_map.app")

	e.onPlan = nil
	must(t, run(t, Options{}, "prod: is split"))
	if len(made.Attributes) != 2 || len(made.Variables)+len(old.Consumers) > 0 {
		t.Errorf("the workspaces were changed: %v", made)
	}
}

func TestAWorkspacesLockIsWaitedForAndNeverTaken(t *testing.T) {
	old := mixedWorkspace("prod")
	old.LockedBy = "a run"
	e := newEstate(t, old)
	e.SharesOnlyGlobally = true
	for range 2 {
		_ = run(t, Options{LockTimeout: time.Millisecond}, "stayed locked", "wrote neither state")
	}
	e.expect("prod-workloads", "")
	e.onPlan = func(job fakehcp.Job) error {
		if len(job.Targets) > 0 {
			time.AfterFunc(300*time.Millisecond, func() { e.With("prod", func(w *fakehcp.Workspace) { w.LockedBy = "" }) })
		}
		return nil
	}
	must(t, run(t, Options{LockTimeout: time.Minute}, "prod: is split"))
}

func TestEveryWorkspaceIsProvedBeforeAnyIsWritten(t *testing.T) {
	staging := mixedWorkspace("staging")
	staging.States = [][]byte{bytes.Replace(mixedState("staging"), []byte(`"version": 4`), []byte(`"version": 5`), 1)}
	e := newEstate(t, mixedWorkspace("prod"), staging, &fakehcp.Workspace{Attributes: map[string]any{"name": "another-root"}})
	_ = run(t, Options{}, "staging: stopped", "version 5", "Not moved yet: prod, staging.")
	e.expect("prod", "eks_cluster.main k8s_map.app")

	_ = run(t, Options{Environment: "dev"}, "there is no environment `dev`; there are prod, staging")
	must(t, run(t, Options{Environment: "prod"}, "Not moved yet: staging.", "Do not merge"))
	e.With("staging", func(w *fakehcp.Workspace) { w.States = [][]byte{mixedState("staging")} })
	t.Setenv("TF_WORKSPACE", "staging")
	must(t, run(t, Options{Selected: true}, "Every environment has moved"))
	must(t, run(t, Options{Environment: "staging", Rollback: true}, "Still split: prod."))
	e.expect("prod", "eks_cluster.main")
	e.expect("staging", "eks_cluster.main k8s_map.app")
}

func TestThePatchMustBeApplied(t *testing.T) {
	newEstate(t, mixedWorkspace("prod"))
	git(t, "apply", "--reverse", "../out/split.patch")
	must(t, os.MkdirAll("live/app-workloads/.terraform", 0o755))
	_ = run(t, Options{}, "with ../out/split.patch applied", "No state was written")
}
