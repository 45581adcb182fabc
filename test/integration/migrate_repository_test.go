//go:build integration

package integration

import (
	"path/filepath"
	"testing"
)

// One patch and one migration serve a root with two environments in two buckets, a reader of its
// outputs, and two Terragrunt units of one module.
func TestSplitAndMigrateAWholeRepository(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	m := startS3Lab(t).newMeadow(t)
	m = m.with("MEADOW="+m.id, "TF_VAR_bucket="+m.id+"-prod", "TG_NON_INTERACTIVE=true")
	at := func(dir string) shell { return shell{t, filepath.Join(m.dir, dir), m.env} }
	environments := []string{"prod", "staging"}
	for _, environment := range environments {
		m.in("app", environment).run("terraform", "apply")
		at("live/"+environment+"/stack").run("terragrunt", "apply", "-auto-approve")
	}
	at("dns").run("terraform", "init")
	at("dns").run("terraform", "apply", "-auto-approve")
	m.commit()
	m.run("git", "worktree", "add", "-q", "../main")
	writes := m.lab.live.writes()

	m.run(plangate, "split", "app", "live/prod/stack", "live/staging/stack", "--settings", "settings.yaml", "--out", "../out")
	m.run("git", "apply", "../out/split.patch")
	m.migrate().expect(t, 0, "app:prod: is split", "app:staging: is split", "live/prod/stack: is split", "live/staging/stack: is split",
		"Every environment has moved")
	for _, environment := range environments {
		m.expectNoChange(environment, "app", "app-workloads")
		for _, unit := range []string{"stack", "stack-workloads"} {
			at("live/"+environment+"/"+unit).run("terragrunt", "plan", "-detailed-exitcode")
		}
	}
	at("dns").run("terraform", "plan", "-detailed-exitcode")

	prodStates := func() string {
		return m.states("prod") + m.s3("GET", "prod", "prod/stack/terraform.tfstate") + m.s3("GET", "prod", "prod/stack-workloads/terraform.tfstate")
	}
	before := prodStates()
	m.migrate("--rollback", "--environment", "staging").expect(t, 0, "app:staging: is rolled back", "live/staging/stack: is rolled back",
		"Still split: app:prod, live/prod/stack.")
	m.expectNoChange("staging", "../main/app")
	at("../main/live/staging/stack").run("terragrunt", "plan", "-detailed-exitcode")
	if prodStates() != before || m.lab.live.writes() != writes {
		t.Fatalf("prod's states changed, or the cluster got %d writes", m.lab.live.writes()-writes)
	}
}
