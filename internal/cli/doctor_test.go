package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/audit"
	"github.com/plangate/plangate/runtask/fakehcp"
)

func attached(level string, stages ...string) *fakehcp.Attachment {
	return &fakehcp.Attachment{Level: level, Stages: stages}
}

func doctorOf(t *testing.T, organization *fakehcp.Organization, args ...string) (int, string) {
	organization.Name = "acme"
	organization.Token = "user-token"
	organization.Rate = 1000
	hcp := fakehcp.New()
	defer hcp.Close()
	hcp.Serve(organization)
	t.Setenv("TFE_TOKEN", organization.Token)
	return run(nil, append([]string{"doctor", "--organization=acme", "--tfe-url", hcp.URL}, args...)...)
}

func TestDoctorAndTheAuditSayWhereTheRunTaskStopsNothing(t *testing.T) {
	both := attached("mandatory", "pre_plan", "post_plan")
	// Each is named for its enforcement.
	workspaces := []fakehcp.History{
		{Name: "mandatory", Attachment: both},
		{Name: "one-stage", Attachment: attached("mandatory", "post_plan")},
		{Name: "advisory", Attachment: attached("advisory", "pre_plan", "post_plan")},
		{Name: "wrong-stages", Attachment: attached("mandatory", "pre_plan", "post_apply")},
		{Name: "no-task"},
		{Name: "local", Attachment: both, Local: true},
		{Name: "old-terraform", Attachment: both, TerraformVersion: "1.0.11"},
	}
	code, output := doctorOf(t, &fakehcp.Organization{Task: &fakehcp.Task{Name: "plangate"}, Histories: workspaces})
	wantLines(t, output, `FAIL .* not attached: no-task`, `FAIL .* only advisory: advisory`, `FAIL .*: wrong-stages`, `FAIL .*: local`,
		`FAIL .*: old-terraform`, `NOTE .*: one-stage`, `mandatory +1`, `The gate is not fully on: 5 faults.`)
	if code != 1 {
		t.Errorf("exit %d", code)
	}

	report, table := auditOf(t, &fakehcp.Organization{Task: &fakehcp.Task{Name: "plangate"}, Histories: workspaces})
	for _, w := range report.Unread {
		if w.Enforcement != audit.Enforcement(w.Name) {
			t.Errorf("%s is %q", w.Name, w.Enforcement)
		}
	}
	if len(report.Unread) != len(workspaces) {
		t.Error(table)
	}
}

func TestDoctorSaysWhetherTheOrganizationsTaskIsOn(t *testing.T) {
	global := attached("mandatory", "pre_plan", "post_plan")
	advisory := filepath.Join(t.TempDir(), "settings.yaml")
	write(t, advisory, []byte("advisory: [web]"))
	for _, c := range []struct {
		task *fakehcp.Task
		args []string
		code int
		says string
	}{
		{&fakehcp.Task{Name: "plangate", Global: global}, nil, 0, "No fault"},
		{&fakehcp.Task{Name: "plangate", Global: global}, []string{"--settings", advisory}, 1, "the built-in rules advisory: web"},
		{&fakehcp.Task{Name: "plangate", Global: global, Disabled: true}, nil, 1, "is disabled"},
		{&fakehcp.Task{Name: "gate", Global: global}, nil, 1, "`gate`"},
		{&fakehcp.Task{Name: "gate", Global: global}, []string{"--task=gate"}, 0, "No fault"},
		{nil, nil, 1, "there is no run task"},
	} {
		// The workspace's own advisory attachment does not weaken the organization's.
		web := fakehcp.History{Name: "web", Attachment: attached("advisory", "post_plan")}
		if code, output := doctorOf(t, &fakehcp.Organization{Task: c.task, Histories: []fakehcp.History{web}}, c.args...); code != c.code || !strings.Contains(output, c.says) {
			t.Errorf("%+v: exit %d\n%s", c, code, output)
		}
	}
	if code, output := doctorOf(t, &fakehcp.Organization{HidesTasks: true, Histories: []fakehcp.History{{Name: "web"}}}); code != 3 {
		t.Errorf("a token that may not read the tasks: exit %d\n%s", code, output)
	}
}
