package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/internal/audit"
	"github.com/plangate/plangate/runtask/fakehcp"
)

const day = 24 * time.Hour

// planned returns a plan with the source beside it.
func planned(t *testing.T, plan string) fakehcp.Spec {
	t.Helper()
	archive, err := fakehcp.Pack(os.DirFS(filepath.Join(top, filepath.Dir(plan))))
	if err != nil {
		t.Fatal(err)
	}
	return fakehcp.Spec{Plan: read(t, top, plan), Archive: archive}
}

func applied(name string, spec fakehcp.Spec) fakehcp.History {
	return fakehcp.History{Name: name, Runs: []fakehcp.PastRun{{Spec: spec}}}
}

// auditOf returns the report and the table.
func auditOf(t *testing.T, organization *fakehcp.Organization, args ...string) (report audit.Report, table string) {
	t.Helper()
	organization.Name, organization.Token, organization.Rate = "acme", "user-token", 2000
	hcp := fakehcp.New()
	defer hcp.Close()
	hcp.Serve(organization)
	t.Setenv("TFE_TOKEN", organization.Token)
	file := filepath.Join(t.TempDir(), "audit.json")
	_, table = run(nil, append([]string{"audit", "--organization=acme", "--tfe-url", hcp.URL, "--json", file}, args...)...)
	if _, err := os.Stat(file); err != nil || len(hcp.Breaches()) > 0 {
		t.Fatal(table, hcp.Breaches())
	}
	if err := json.Unmarshal(read(t, file), &report); err != nil {
		t.Fatal(err)
	}
	return report, table
}

func wantLines(t *testing.T, output string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)` + pattern).MatchString(output) {
			t.Errorf("no match for %s in\n%s", pattern, output)
		}
	}
}

func TestAuditReadsTheRunThatShowsEachWorkspace(t *testing.T) {
	sound, mixed := planned(t, "examples/split-state/plan.json"), planned(t, "examples/same-state/plan.json")
	// When its source cannot be read, the gate fails this one.
	needsSource := planned(t, "internal/cli/testdata/host-from-local/plan.json")
	type runs = []fakehcp.PastRun
	report, table := auditOf(t, &fakehcp.Organization{Histories: []fakehcp.History{
		{Name: "stopped", Project: "shop", Tags: map[string]string{"env": "prod", "pci": ""},
			Runs: runs{{Spec: mixed, Status: "errored", Age: day}, {Spec: sound, Age: 9 * day}}},
		{Name: "discarded", Runs: runs{{Spec: needsSource, Status: "discarded"}, {Spec: needsSource, Archived: true}}},
		{Name: "broken", Runs: runs{{Status: "errored", PlanStatus: "errored"}, {Spec: sound, Speculative: true}, {Spec: mixed, Status: "canceled"}}},
		{Name: "never", Runs: runs{{Status: "errored", PlanStatus: "unreachable"}}},
		{Name: "stale", Runs: runs{{Spec: sound, Age: 91 * day}}},
		{Name: "recent", Runs: runs{{Spec: sound, Age: 89 * day}}},
		{Name: "moved", Local: true, Runs: runs{{Spec: sound}}},
		{Name: "laptop", Local: true},
		{Name: "archived-undecided", Runs: runs{{Spec: needsSource, Archived: true}}},
		{Name: "archived-mixed", Runs: runs{{Spec: mixed, Archived: true, Age: 2 * day}}},
		{Name: "teardown", Runs: runs{{Spec: planned(t, "testdata/cases/tag-change/destroy.json"), Status: "discarded"}}},
	}})
	got := map[string]string{}
	for _, w := range report.Workspaces {
		got[w.Name] = fmt.Sprintf("%s %s stale=%t local=%t", w.Status(), w.Run.Status, w.Stale, w.Local)
	}
	for _, w := range report.Unread {
		got[w.Name] = "unread"
	}
	if diff := cmp.Diff(map[string]string{
		"stopped": "blocked errored stale=false local=false", "discarded": "clean discarded stale=false local=false",
		"broken": "blocked canceled stale=false local=false", "teardown": "blocked discarded stale=false local=false",
		"stale": "clean applied stale=true local=false", "recent": "clean applied stale=false local=false",
		"moved": "clean applied stale=false local=true", "archived-mixed": "blocked applied stale=false local=false",
		"never": "unread", "laptop": "unread", "archived-undecided": "unread",
	}, got); diff != "" {
		t.Error(diff, table)
	}
	if first := report.Workspaces[0].Name; first != "teardown" {
		t.Errorf("%s ranks above the plan that deletes its cluster", first)
	}
	stopped := report.Workspaces[slices.IndexFunc(report.Workspaces, func(w audit.Workspace) bool { return w.Name == "stopped" })]
	yesterday := time.Now().Add(-day).UTC().Format(time.DateOnly)
	if stopped.Project != "shop" || !slices.Equal(stopped.Tags, []string{"env=prod", "pci"}) || string(stopped.Run.Date) != yesterday ||
		!strings.HasSuffix(stopped.Run.URL, "/app/acme/workspaces/stopped/runs/"+stopped.Run.ID) {
		t.Errorf("%+v", stopped.Origin)
	}
	wantLines(t, table, `^stale +stale +.*over 90 days`, `^local +moved +It now executes locally`, `^no source +archived-mixed`,
		`^not read +never +.*plan is unreachable`, `^not read +archived-undecided +.*is archived; start a new run`, `stopped .* run-\w+ `+yesterday)
}

func TestAuditWorksWithAnOlderTerraformEnterprise(t *testing.T) {
	report, table := auditOf(t, &fakehcp.Organization{
		UnknownIncludes: []string{"effective_tag_bindings"},
		Histories:       []fakehcp.History{applied("one", planned(t, "examples/split-state/plan.json"))},
	})
	if len(report.Workspaces) != 1 || report.Workspaces[0].Project == "" {
		t.Error(table)
	}
}

func TestAuditSaysWhatEachWaiverIs(t *testing.T) {
	in := func(days int) string { return time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly) }
	const layout = "rule: same-state-cluster, "
	cases := [][2]string{
		{layout + "workspace: a", "in-use"},
		{layout + "workspace: a, expires: " + in(40), "shadowed"},
		{layout + "workspace: b, expires: " + in(3), "expiring"},
		{layout + "workspace: c, expires: " + in(-1), "expired"},
		{layout + "workspace: sound, expires: " + in(-1), "expired spare"},
		{layout + "workspace: sound", "unused spare"},
		{layout + "workspace: deleted", "unused spare"},
		{layout + "workspace: 'un*'", "unknown"},
		{layout + "workspace: acme/infra/prod", "unknown"},
		{layout + "workspace: sound, organization: other", "unknown"},
		{"rule: ambient-kubectl", "unknown"},
		{"rule: main.deny_tags, workspace: sound", "unknown"},
	}
	// All are on one line.
	var entries []string
	for _, c := range cases {
		entries = append(entries, "{"+c[0]+", reason: r, owner: o}")
	}
	file := filepath.Join(t.TempDir(), "settings.yaml")
	override := fmt.Sprintf("overrides: [{workspace: c, reason: r, owner: o, until: %q}]", time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	write(t, file, []byte("waivers: ["+strings.Join(entries, ", ")+"]\n"+override))
	mixed := planned(t, "examples/same-state/plan.json")
	report, table := auditOf(t, &fakehcp.Organization{Histories: []fakehcp.History{
		applied("a", mixed), applied("b", mixed), applied("c", mixed),
		applied("sound", planned(t, "examples/split-state/plan.json")), {Name: "unread"},
	}}, "--settings", file)
	for i, c := range cases {
		got := string(report.Waivers[i].Status)
		if report.Waivers[i].Spare {
			got += " spare"
		}
		if got != c[1] {
			t.Errorf("%s is %s, want %s: %s", c[0], got, c[1], report.Waivers[i].Detail)
		}
	}
	if len(report.UnusedWaivers) != 3 || report.Settings != "settings.yaml" {
		t.Errorf("%d unused in %s", len(report.UnusedWaivers), report.Settings)
	}
	wantLines(t, table, `^overridden +c `, `^expiring waiver .* o, until `+in(3), `^2 waivers expired, .*, 1 waiver in use`, `^in-force override +line 2 +c +o, until`)
}

func TestAuditComparesWithAReleasedReport(t *testing.T) {
	sound, mixed := planned(t, "examples/split-state/plan.json"), planned(t, "examples/same-state/plan.json")
	dir := t.TempDir()
	write(t, filepath.Join(dir, "settings.yaml"), []byte("rules: {expiring-token: off}\nwaivers: [{rule: same-state-cluster, workspace: waived, reason: r, owner: o}]"))
	report, table := auditOf(t, &fakehcp.Organization{Histories: []fakehcp.History{
		applied("fixed", sound), applied("waived", mixed), applied("worse", mixed), applied("added", mixed), applied("broken", mixed), {Name: "lost"},
	}}, "--compare", "testdata/audit-first-release.json", "--settings", filepath.Join(dir, "settings.yaml"), "--html", filepath.Join(dir, "audit.html"))
	got := map[string][]string{}
	for _, group := range report.Comparison.Groups() {
		for _, change := range group.Changes {
			if change.Rule == "same-state-cluster" {
				got[group.Key] = append(got[group.Key], change.Workspace)
			} else if group.Key == "fixed" {
				t.Errorf("a rule that is off counts as fixed in %s", change.Workspace)
			}
		}
		slices.Sort(got[group.Key])
	}
	if diff := cmp.Diff(map[string][]string{
		"new": {"added", "worse"}, "fixed": {"fixed"}, "better": {"waived"}, "removed": {"deleted"}, "unknown": {"broken", "lost"},
	}, got); diff != "" {
		t.Error(diff)
	}
	wantLines(t, table, `^better +waived +same-state-cluster +1 failure +1 waived`, `^not comparable +lost +same-state-cluster +1 failure +not read`,
		`^Since [\d-]+: 2 workspaces newly blocked, 2 no longer blocked, 1 no longer read. The earlier report does not show`,
		`finding: 2 new, 0 worse, 1 better, 1 fixed, 0 still there`, `^Then, 6 workspaces: 4 blocked`)
	wantLines(t, string(read(t, dir, "audit.html")), `data-change="fixed" data-name="fixed"`)

	if code, output := run(nil, "audit", dir, "--compare", filepath.Join(top, "examples/same-state/plan.json")); code != 3 || !strings.Contains(output, "not a whole audit report") {
		t.Errorf("exit %d: %s", code, output)
	}
}

// holdsAll reports whether every value of one JSON document is at the same place in another.
func holdsAll(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		object, _ := whole.(map[string]any)
		for key, value := range part {
			if !holdsAll(object[key], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := whole.([]any)
		return slices.EqualFunc(list, part, holdsAll)
	}
	return whole == part
}

func TestTheReportOfEachReleaseOpensWhole(t *testing.T) {
	for _, name := range []string{"testdata/audit-first-release.json", "testdata/audit-second-release.json"} {
		report, err := audit.ReadReport(name)
		if err != nil {
			t.Fatal(err)
		}
		again, _ := json.Marshal(report)
		var stored, kept any
		if json.Unmarshal(read(t, name), &stored) != nil || json.Unmarshal(again, &kept) != nil || !holdsAll(kept, stored) {
			t.Errorf("%s loses something: %s", name, cmp.Diff(stored, kept))
		}
	}
}

func TestAuditOfOneTeamComparesWithTheSecondRelease(t *testing.T) {
	sound, mixed := planned(t, "examples/split-state/plan.json"), planned(t, "examples/same-state/plan.json")
	organization := func() *fakehcp.Organization {
		return &fakehcp.Organization{Histories: []fakehcp.History{
			{Name: "fixed", Project: "shop", Runs: []fakehcp.PastRun{{Spec: sound}}},
			{Name: "waived", Project: "shop", Runs: []fakehcp.PastRun{{Spec: mixed}}},
			{Name: "worse", Project: "bank", Runs: []fakehcp.PastRun{{Spec: mixed}}},
		}}
	}
	const earlier = "--compare=testdata/audit-second-release.json"
	_, table := auditOf(t, organization(), earlier)
	wantLines(t, table, `^PROJECT +BLOCKED .* BLOCKED BEFORE`, `^bank +1 +0 +0 +0 +0 +1$`, `^worse +waived +same-state-cluster +1 waived +1 failure`,
		`2 workspaces newly blocked, 1 no longer blocked. The settings or the policies differ`, `^the run task is not attached +every workspace`)

	report, table := auditOf(t, organization(), earlier, "--team=shop")
	wantLines(t, table, `1 workspace newly blocked`, `^Then, 3 workspaces: 1 blocked`, `^2 workspaces: 1 blocked`)
	content, _ := json.Marshal(report)
	ofShop := filepath.Join(t.TempDir(), "shop.json")
	write(t, ofShop, content)
	if code, output := run(nil, "audit", t.TempDir(), "--compare", ofShop); code != 3 || !strings.Contains(output, "only about `shop`") {
		t.Errorf("exit %d: %s", code, output)
	}
}
