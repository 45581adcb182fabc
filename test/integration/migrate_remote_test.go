//go:build integration

package integration

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/runtask/fakehcp"
	"github.com/plangate/plangate/test/rig"
)

// planJob makes a speculative run's plan with the real Terraform, as a server's runner does.
func planJob(job fakehcp.Job, dir, host string, env []string) ([]byte, error) {
	unpack := exec.Command("tar", "-xz", "-C", dir)
	unpack.Stdin = bytes.NewReader(job.Archive)
	if err := unpack.Run(); err != nil {
		return nil, err
	}
	dir = filepath.Join(dir, job.WorkingDirectory)
	config, err := os.ReadFile(strings.TrimPrefix(env[slices.IndexFunc(env, isCLIConfig)], "TF_CLI_CONFIG_FILE="))
	files := map[string][]byte{
		"runner_override.tf": []byte("terraform {\n backend \"local\" { path = \"runner.tfstate\" }\n}\n"),
		"runner.tfstate":     job.State,
		"runner.tfrc":        fmt.Appendf(config, "credentials %q { token = %q }\n", host, job.Token),
	}
	for name, content := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content, 0o600)
		}
	}
	env = append(slices.Clone(env), "TF_CLI_CONFIG_FILE=runner.tfrc")
	for _, variable := range job.Variables {
		env = append(env, "TF_VAR_"+variable.Key+"="+variable.Value)
	}
	plan := []string{"plan", "-out=tfplan", fmt.Sprint("-refresh-only=", job.RefreshOnly)}
	for _, target := range job.Targets {
		plan = append(plan, "-target="+target)
	}
	var output []byte
	for _, args := range [][]string{{"init"}, plan, {"show", "-json", "tfplan"}} {
		command := exec.Command("terraform", args...)
		command.Dir = dir
		command.Env = env
		if err == nil {
			output, err = command.CombinedOutput()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, output)
	}
	return output, nil
}

func isCLIConfig(variable string) bool { return strings.HasPrefix(variable, "TF_CLI_CONFIG_FILE=") }

var s3Block = regexp.MustCompile(`(?s)  backend "s3" \{.*?\n  \}\n`)

// The user has only a token. The workspace is tied to a repository, and plangate's own task is mandatory in it.
func TestMigrateAWorkspaceThatExecutesRemotely(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	live := startClusters(t, 1)[0]
	hcp := fakehcp.New()
	t.Cleanup(hcp.Close)
	repository := shell{t, filepath.Join(t.TempDir(), "repository"), terraformEnv(t)}
	must(t, os.CopyFS(repository.dir, os.DirFS("testdata/meadow")))
	gate := &rig.Server{
		Binary: plangate, Database: filepath.Join(t.TempDir(), "runs.db"), TFE: hcp.URL, Log: filepath.Join(t.TempDir(), "log"),
		Args: []string{"--settings", filepath.Join(repository.dir, "settings.yaml")},
	}
	must(t, gate.Start())
	t.Cleanup(func() { _ = gate.Stop(syscall.SIGKILL) })

	main := filepath.Join(repository.dir, "app/main.tf")
	code := read(t, main)
	write(t, main, s3Block.ReplaceAllString(code, ""))
	repository.run("sh", "-c", `mv gitignore .gitignore && rm -r app/env && cd app && terraform init &&
		terraform apply -auto-approve -var name=remote -var "endpoint=$0" && mv terraform.tfstate ../.. && rm -r .terraform*`, live.url)
	writes := live.writes()
	old := &fakehcp.Workspace{
		Attributes: map[string]any{"name": "eks", "working-directory": "app", "vcs-repo": map[string]string{"identifier": "acme/infra", "oauth-token-id": "ot-1"}},
		Variables:  []fakehcp.Variable{{Key: "name", Value: "remote", Category: "terraform"}, {Key: "endpoint", Value: live.url, Category: "terraform"}},
		Attachment: &fakehcp.Attachment{Level: "mandatory", Stages: []string{"pre_plan", "post_plan"}},
		States:     [][]byte{[]byte(read(t, repository.dir, "../terraform.tfstate"))},
	}
	estate := &fakehcp.Estate{Organization: "acme", Token: "the-users-token", TaskURL: "http://" + gate.Address + "/runtask", TaskKey: rig.Key}
	hcp.ServeEstate(estate, old)
	t.Cleanup(estate.Close)
	host := strings.TrimPrefix(estate.API.URL, "https://")
	authority := filepath.Join(t.TempDir(), "authority.pem")
	write(t, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: estate.API.Certificate().Raw})))
	runnerEnv := append(slices.Clone(repository.env), "SSL_CERT_FILE="+authority)
	estate.Plan = func(job fakehcp.Job) ([]byte, error) { return planJob(job, t.TempDir(), host, runnerEnv) }

	write(t, main, s3Block.ReplaceAllString(code, fmt.Sprintf("  backend \"remote\" {\n    hostname     = %q\n    organization = \"acme\"\n\n"+
		"    workspaces {\n      name = \"eks\"\n    }\n  }\n", host)))
	repository.run("sh", "-c", `git init -q && git add . && "$0" split app --settings settings.yaml --out ../out && git apply ../out/split.patch`, plangate)
	user := shell{t, repository.dir, []string{"PATH=/usr/bin:/bin", "TERRAFORM=is-not-installed", "SSL_CERT_FILE=" + authority, "TFE_TOKEN=" + estate.Token}}

	user.try(plangate, "migrate", "../out", "--yes").expect(t, 0,
		"no difference will be accepted: a run task or a policy stopped the plan", "attach the run task `task-1` as mandatory",
		"app holds 1 object, and that of app-workloads holds 4.")
	estate.With("eks-workloads", func(w *fakehcp.Workspace) {
		if w.Attachment.Level != "mandatory" || old.Attachment.Level != "mandatory" || !bytes.Contains(w.State(), []byte(`"ingress"`)) {
			t.Errorf("the task is %v and %v, and the new state is\n%s", old.Attachment, w.Attachment, w.State())
		}
	})
	user.try(plangate, "migrate", "../out", "--yes", "--rollback").expect(t, 0, "app holds 5 objects, and that of app-workloads holds 0.")

	// With local execution, both halves are proved on copies first.
	estate.With("eks", func(w *fakehcp.Workspace) { w.Attributes["execution-mode"] = "local" })
	config := strings.TrimPrefix(runnerEnv[slices.IndexFunc(runnerEnv, isCLIConfig)], "TF_CLI_CONFIG_FILE=")
	write(t, config, read(t, config)+fmt.Sprintf("credentials %q { token = %q }\n", host, estate.Token))
	laptop := shell{t, repository.dir, append(runnerEnv, "TF_VAR_name=remote", "TF_VAR_endpoint="+live.url)}
	laptop.try(plangate, "migrate", "../out", "--dry-run").expect(t, 0, "eks: can be split")
	laptop.try("sh", "../out/migrate.sh", "--yes").expect(t, 0, "app holds 1 object, and that of app-workloads holds 4.")
	if breaches := hcp.Breaches(); len(breaches) > 0 || live.writes() != writes {
		t.Errorf("the breaches are %q, and the cluster got %d writes", breaches, live.writes()-writes)
	}
}
