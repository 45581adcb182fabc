package atlantis

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func checkedPlan(t *testing.T, dataDir, project string) Plan {
	t.Helper()
	dir := filepath.Join(dataDir, "repos/acme/infra/7/default", project)
	p := Plan{File: filepath.Join(dir, "default.tfplan"), shown: filepath.Join(dir, "default.json")}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(p.File, []byte("a plan"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := p.Verify(); !errors.Is(err, ErrUnchecked) {
		t.Errorf("%s before its check: %v", project, err)
	}
	digest, err := p.Digest()
	if err := errors.Join(err, p.Record(digest), p.Verify()); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestARecordIsForOnePlanOfOneProject(t *testing.T) {
	dataDir := t.TempDir()
	checkedPlan(t, dataDir, "lab")
	p := checkedPlan(t, dataDir, "prod")
	if err := os.WriteFile(p.File, []byte("another plan"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := p.Verify(); !errors.Is(err, ErrUnchecked) {
		t.Errorf("a new plan: %v", err)
	}
}

func TestPruningTakesOnlyOldRecords(t *testing.T) {
	const day = 24 * time.Hour
	shared := t.TempDir()
	t.Setenv(RecordsVariable, shared)
	other := filepath.Join(shared, "notes.txt")
	if err := os.WriteFile(other, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	p := checkedPlan(t, t.TempDir(), "prod")
	p.Prune(time.Now().Add(89 * day))
	if err := p.Verify(); err != nil {
		t.Errorf("after 89 days: %v", err)
	}
	p.Prune(time.Now().Add(91 * day))
	if _, err := os.Stat(other); err != nil || p.Verify() == nil {
		t.Errorf("after 91 days the record stays, or another file is gone: %v", err)
	}
}

func TestTheCommentPlansOneProject(t *testing.T) {
	for want, p := range map[string]Project{
		"atlantis plan -d envs/web":          {dir: "envs/web", workspace: "default"},
		"atlantis plan -d 'my web' -w stage": {dir: "my web", workspace: "stage"},
		"atlantis plan -p shop":              {name: "shop", dir: "envs/web", workspace: "stage"},
	} {
		if got := p.PlanComment(); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func TestStepsAreReadThroughAnchorsAndInEveryForm(t *testing.T) {
	c, err := ParseConfig("repos.yaml", []byte(`
workflows:
  first: &first
    apply:
      steps:
        - &guard {run: {command: plangate guard, shell: bash, output: [hide]}}
        - apply:
  merged: {<<: *first}
  aliased: {apply: {steps: [*guard, {apply: {extra_args: [-parallelism=1]}}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	for name := range c.Workflows {
		w := c.Workflow(name)
		if guard := w.Apply.Steps[0]; !guard.IsGuard() || !guard.IsHidden || w.Apply.Index("apply") != 1 || w.PolicyCheck.Index("policy_check") != 1 {
			t.Errorf("%s: %+v", name, w)
		}
	}
}
