//go:build integration

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/plangate/plangate/test/rig"
)

const s3Key = "lab-access-key"

// s3Lab is a real API server and a real S3 server, for tests that follow one another.
type s3Lab struct {
	live *cluster
	url  string
	// meadows counts the repositories, each of which has its own buckets and its own objects.
	meadows atomic.Int32
}

func startS3Lab(t *testing.T) *s3Lab {
	address := rig.FreeAddress()
	env := []string{"HOME=" + t.TempDir(), "MINIO_ROOT_USER=" + s3Key, "MINIO_ROOT_PASSWORD=" + s3Key, "MINIO_UPDATE=off", "MINIO_BROWSER=off"}
	shell{t, t.TempDir(), env}.daemon("minio", "server", "--quiet", "--address", address, ".")
	lab := &s3Lab{live: startClusters(t, 1)[0], url: "http://" + address}
	must(t, rig.Await(rig.Answers(lab.url+"/minio/health/cluster")))
	return lab
}

// meadow is a repository whose mixed root has two environments in two buckets.
type meadow struct {
	shell
	lab *s3Lab
	// id tells its buckets and its objects from those of the lab's other repositories.
	id string
	// calls is the file in which each run of Terraform by plangate leaves a line.
	calls string
}

// watcher stands in for Terraform. It logs each call, and runs $BEFORE and $AFTER around the one whose number is $AT.
const watcher = `#!/bin/sh
echo "$1 ${2:-}" >>"$CALLS"
n=$(wc -l <"$CALLS")
[ "$n" -ne "${AT:-0}" ] || (eval "${BEFORE:-}") >&2 || exit
%q "$@"
code=$?
[ "$n" -ne "${AT:-0}" ] || eval "${AFTER:-}" >&2
exit $code
`

func (lab *s3Lab) newMeadow(t *testing.T) *meadow {
	program, err := exec.LookPath("terraform")
	must(t, err)
	scratch := t.TempDir()
	m := &meadow{lab: lab, id: fmt.Sprint("m", lab.meadows.Add(1)), calls: filepath.Join(scratch, "calls")}
	write(t, filepath.Join(scratch, "terraform"), fmt.Sprintf(watcher, program))
	env := append(terraformEnv(t), "AWS_ACCESS_KEY_ID="+s3Key, "AWS_SECRET_ACCESS_KEY="+s3Key, "AWS_ENDPOINT_URL_S3="+lab.url,
		"TF_VAR_endpoint="+lab.live.url, "TERRAFORM="+filepath.Join(scratch, "terraform"), "TG_TF_PATH=terraform", "CALLS="+m.calls)
	m.shell = shell{t, filepath.Join(t.TempDir(), "a repository"), env}
	must(t, os.CopyFS(m.dir, os.DirFS("testdata/meadow")))
	m.run("mv", "gitignore", ".gitignore")
	m.run("sh", "-c", `sed -i -E "s/\"(prod|staging)\"/\"$0-\1\"/" app/env/*`, m.id)
	for _, name := range []string{"prod", "staging"} {
		m.s3("PUT", name, "")
	}
	return m
}

// s3 makes a request about an object, or with no key about the environment's bucket, and returns the answer.
func (m *meadow) s3(method, environment, key string, more ...string) string {
	m.t.Helper()
	url := fmt.Sprintf("%s/%s-%s/%s", m.lab.url, m.id, environment, key)
	args := []string{"-sS", "--aws-sigv4", "aws:amz:eu-west-1:s3", "--user", s3Key + ":" + s3Key, "-X", method, url}
	answer := m.run("curl", append(args, more...)...)
	if strings.Contains(answer, "<Code>NoSuchKey</Code>") {
		return ""
	}
	if strings.Contains(answer, "<Error>") {
		m.t.Fatal(answer)
	}
	return answer
}

// states returns the bytes of an environment's two states.
func (m *meadow) states(environment string) string {
	m.t.Helper()
	return m.s3("GET", environment, "app.tfstate") + m.s3("GET", environment, "app-workloads.tfstate")
}

// in initialises a root for an environment, as the team does.
func (m *meadow) in(dir, environment string) shell {
	m.t.Helper()
	env := append(slices.Clone(m.env), "TF_CLI_ARGS_plan=-var-file=env/"+environment+".tfvars", "TF_CLI_ARGS_apply=-auto-approve -var-file=env/"+environment+".tfvars")
	sh := shell{m.t, filepath.Join(m.dir, dir), env}
	sh.run("terraform", "init", "-reconfigure", "-backend-config=env/"+environment+".s3.tfbackend")
	return sh
}

func (m *meadow) commit() {
	m.t.Helper()
	m.run("sh", "-c", "git init -q && git add . && git -c user.name=lab -c user.email=lab@lab.invalid commit -qm mixed")
}

// split applies the environments, keeps the old code for a colleague, and applies the split's patch.
func (m *meadow) split(environments ...string) {
	m.t.Helper()
	for _, environment := range environments {
		m.in("app", environment).run("terraform", "apply")
	}
	m.commit()
	m.run("git", "worktree", "add", "-q", "../main")
	m.run(plangate, "split", "app", "--settings", "settings.yaml", "--out", "../out")
	m.run("git", "apply", "../out/split.patch")
}

func (m *meadow) migrate(args ...string) outcome {
	m.t.Helper()
	write(m.t, m.calls, "")
	return m.try(plangate, append([]string{"migrate", "../out", "--yes"}, args...)...)
}

// with returns the repository with more variables.
func (m *meadow) with(variables ...string) *meadow {
	changed := *m
	changed.env = slices.Concat(m.env, variables)
	return &changed
}

// pushes returns the number of each call of the last run that was a push, and the count of all calls.
func (m *meadow) pushes() (numbers []int, calls int) {
	for line := range strings.Lines(read(m.t, m.calls)) {
		calls++
		if line == "state push\n" {
			numbers = append(numbers, calls)
		}
	}
	return numbers, calls
}

// expectNoChange plans roots as the team does.
func (m *meadow) expectNoChange(environment string, dirs ...string) {
	m.t.Helper()
	for _, dir := range dirs {
		m.in(dir, environment).run("terraform", "plan", "-detailed-exitcode")
	}
}
