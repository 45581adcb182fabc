package audit

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
)

const layout finding.Rule = "kubeconfig-provider"

// root has a finding of the rule for each level.
func root(path string, rule finding.Rule, levels ...finding.Level) outcome {
	var findings []finding.Finding
	for i, level := range levels {
		findings = append(findings, finding.Finding{Rule: rule, Level: level, Builtin: true, Address: fmt.Sprint("provider.", i), Message: "m"})
	}
	return outcome{name: path, origin: Origin{Path: path}, results: []finding.Result{{Findings: findings}}}
}

func reportOf(t *testing.T, content string, outcomes ...outcome) *Report {
	t.Helper()
	help, _ := rules.Help()
	s, err := settings.Parse("s.yaml", []byte(content), settings.Known{Builtin: help})
	if err != nil {
		t.Fatal(err)
	}
	r, err := (&Survey{gate: &gate.Gate{Settings: s}}).report(outcomes, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	r.Waivers = append([]Waiver{}, r.Waivers...)
	return r
}

func TestATeamIsARepositoryOrTheFolderAtWhichRootsPart(t *testing.T) {
	for roots, want := range map[string]string{
		"shop/dev shop/prod bank/prod":                 "folder: shop bank",
		"live/eu/shop/a live/eu/shop/b live/eu/bank/a": "folder: live/eu/shop live/eu/bank",
		". shop/dev shop/prod":                         "folder: shop .",
		"one@a/x/1 one@a/y/2 two@b/x/3 c/x/4":          "repository: one c two",
		"one@shop/dev one@shop/prod one@shop-db/prod":  "folder: shop shop-db",
		"envs/prod": "folder: envs/prod",
	} {
		var outcomes []outcome
		for _, word := range strings.Fields(roots) {
			repository, path, isNamed := strings.Cut(word, "@")
			if !isNamed {
				repository, path = "", word
			}
			o := root(path, layout, finding.Fail)
			o.origin.Repository = repository
			outcomes = append(outcomes, o)
		}
		r := reportOf(t, "", outcomes...)
		got := string(r.TeamKind) + ":"
		for _, team := range r.Teams {
			got += " " + team.Name
		}
		if got != want {
			t.Errorf("%s gives %s", roots, got)
		}
	}
}

func TestKeepingATeamIsExactAndCoversTheWholeReport(t *testing.T) {
	const content = `waivers:
  - {rule: ambient-kubectl, workspace: "platform/*", reason: r, owner: o}
  - {rule: ambient-kubectl, workspace: "data-platform/*", reason: r, owner: o}
overrides: [{workspace: data-platform/a, until: 2020-01-01T00:00:00Z, reason: r, owner: o}]`
	survey := func(level finding.Level) *Report {
		return reportOf(t, content, root("platform/a", layout, level), root("platform/b", layout), root("data-platform/a", "unconfigured-provider", level))
	}
	r := survey(finding.Fail)
	if err := r.Keep("form"); err == nil || !strings.Contains(err.Error(), "`data-platform`") {
		t.Error(err)
	}
	if err := r.Keep("platform"); err != nil {
		t.Fatal(err)
	}
	r.Compare(survey(finding.Warn))
	var table strings.Builder
	if err := r.WriteTable(&table); err != nil || strings.Contains(table.String(), "data-") || strings.Contains(table.String(), "unconfigured") {
		t.Error(err, table.String())
	}
	if r.Totals != (Totals{Blocked: 1, Clean: 1}) || r.Comparison.Totals != (Totals{Warned: 1, Clean: 1}) || len(r.UnusedWaivers) != 1 {
		t.Error(table.String())
	}
}

func TestAComparisonShowsWorseAndBetter(t *testing.T) {
	const fail, waived = finding.Fail, finding.Waived
	unread := func(path string) outcome {
		return outcome{name: path, origin: Origin{Path: path}, err: errors.New("no run")}
	}
	earlier := reportOf(t, "", root("a/lapsed", layout, waived), root("a/grown", layout, fail), root("a/shrunk", layout, fail, fail),
		root("a/same", layout, fail), root("b/lost", layout, fail, fail), unread("b/found"), root("b/fixed", layout, fail), root("b/gone", layout, fail))
	r := reportOf(t, "existing: warn", root("a/lapsed", layout, fail), root("a/grown", layout, fail, fail, fail), root("a/shrunk", layout, fail),
		root("a/same", layout, fail), unread("b/lost"), root("b/found", layout, fail), root("b/fixed", layout), root("b/added", layout, fail))
	r.Compare(earlier)
	c := r.Comparison
	var got []string
	for _, group := range c.Groups() {
		for _, change := range group.Changes {
			got = append(got, fmt.Sprintf("%s %s: %s, then %s", group.Key, change.Workspace, change.Was(), change.Is()))
		}
	}
	if diff := cmp.Diff([]string{
		"new b/added: none, then 1 failure", "worse a/grown: 1 failure, then 3 failures", "worse a/lapsed: 1 waived, then 1 failure",
		"better a/shrunk: 2 failures, then 1 failure", "fixed b/fixed: 1 failure, then none", "remaining a/same: 1 failure, then 1 failure",
		"removed b/gone: 1 failure, then not found", "unknown b/found: not read, then 1 failure", "unknown b/lost: 2 failures, then not read",
	}, got); diff != "" {
		t.Error(diff)
	}
	if got := fmt.Sprint(c.NewlyBlocked, c.Unblocked, c.NewlyUnread, c.Settings, len(c.Remaining), r.Teams[0].Before.Blocked); got != "[a/lapsed b/added] [b/fixed] [b/lost]different4 3" {
		t.Error(got)
	}
	if r.Compare(reportOf(t, "existing: warn")); r.Comparison.Settings != Same {
		t.Errorf("the same settings are %s", r.Comparison.Settings)
	}
}

func TestHarmfulRunsComeFirstAndGetNoWaiver(t *testing.T) {
	help, _ := rules.Help()
	outcomes := []outcome{root("own", "main.deny", finding.Fail)}
	for _, h := range help {
		outcomes = append(outcomes, root(string(h.Rule), h.Rule, h.Level))
	}
	r := reportOf(t, "", outcomes...)
	var draft strings.Builder
	if err := r.WriteWaivers(&draft, time.Now()); err != nil {
		t.Fatal(err)
	}
	place := func(name string) int {
		return slices.IndexFunc(r.Workspaces, func(w Workspace) bool { return w.Name == name })
	}
	for _, harmful := range []string{"cluster-teardown", "unstable-connection", "changed-cluster", "cluster-lockout", "cluster-replacement"} {
		if place(harmful) < 0 || place(harmful) > place(string(layout)) || strings.Contains(draft.String(), harmful) {
			t.Errorf("%s is in place %d, and the draft is\n%s", harmful, place(harmful), draft.String())
		}
	}
	order := []int{place(string(layout)), place("same-state-cluster"), place("own"), place("crossed-clusters"), place("expiring-token")}
	if !slices.IsSorted(order) || !strings.Contains(draft.String(), string(layout)) {
		t.Error(order, draft.String())
	}
}

func TestAWaiverForATerraformWorkspaceIsNotSpareInAFolder(t *testing.T) {
	r := reportOf(t, "waivers: [{rule: kubeconfig-provider, workspace: shop, terraform_workspace: dev, reason: r, owner: o}]", root("shop", layout, finding.Fail))
	if w := r.Waivers[0]; w.Status != Unknown || w.Spare {
		t.Errorf("%+v", w)
	}
}

func TestUsersTextStaysTextOnThePage(t *testing.T) {
	const hostile = `"><img src=x>`
	for _, roots := range []int{2, 1500} {
		var outcomes []outcome
		for i := range roots {
			o := root(fmt.Sprintf("%s%d/%d", hostile, i%2, i), layout, finding.Fail)
			f := &o.results[0].Findings[0]
			f.Message = hostile + "`" + hostile + "`"
			f.Chain, f.Notes, f.Environments = []string{hostile}, []string{hostile}, []string{hostile}
			o.origin.Tags = []string{hostile}
			outcomes = append(outcomes, o, root(fmt.Sprintf("%s%d/clean%d", hostile, i%2, i), layout))
		}
		r := reportOf(t, fmt.Sprintf("waivers: [{rule: errored-plan, reason: %q, owner: %[1]q, expires: 2099-01-01}]\n"+
			"overrides: [{workspace: %[1]q, reason: %[1]q, owner: %[1]q, until: 2020-01-01T00:00:00Z}]", hostile), outcomes...)
		r.Compare(reportOf(t, ""))
		var page bytes.Buffer
		if err := r.WriteHTML(&page); err != nil || page.Len() > 1<<20 {
			t.Fatal(err, page.Len())
		}
		shown := page.String() + unpacked(t, page.String())
		if strings.Contains(shown, "<img") || strings.Count(shown, "<article") != roots {
			t.Errorf("%d roots give %d findings, or markup", roots, strings.Count(shown, "<article"))
		}
	}
}

func unpacked(t *testing.T, page string) string {
	packed := regexp.MustCompile(`data-packed="(.*?)"`).FindStringSubmatch(page)
	if packed == nil {
		return ""
	}
	lists, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(html.UnescapeString(packed[1]))))
	if err != nil {
		t.Fatal(err)
	}
	content, err := io.ReadAll(lists)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEachBlockedRootHasAWayOut(t *testing.T) {
	fixable := root("a", layout, finding.Fail)
	fixable.results[0].Findings[0].Fixable = true
	// A user's rule is in a result of its own.
	alsoOwn := root("b", "main.deny", finding.Fail)
	alsoOwn.results = append(alsoOwn.results, fixable.results...)
	r := reportOf(t, "", fixable, alsoOwn, root("c", "same-state-cluster", finding.Fail), root("d", layout, finding.Warn))
	got := map[string]finding.Way{}
	for _, w := range r.Workspaces {
		got[w.Name] = w.WayOut
	}
	if diff := cmp.Diff(map[string]finding.Way{"a": finding.ByFix, "b": finding.ByHand, "c": finding.BySplit, "d": ""}, got); diff != "" {
		t.Error(diff)
	}
}
