package settings_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/settings"
)

func hoursAhead(hours int) string {
	return time.Now().Add(time.Duration(hours) * time.Hour).Format(time.RFC3339)
}

func TestAnOverrideHoldsForOneWorkspaceUntilItsTime(t *testing.T) {
	s, err := settings.Parse("s", fmt.Appendf(nil, `overrides:
  - {workspace: web, until: %s, reason: r, owner: o}
  - {workspace: db, organization: acme, until: "%[1]s", reason: r, owner: o}
  - {workspace: old, until: 2020-01-01 00:00:00Z, reason: r, owner: o}
`, hoursAhead(47)), settings.Known{})
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	for scope, holds := range map[settings.Scope]bool{
		{Workspace: "web", Now: now}:                       true,
		{Workspace: "web", Organization: "any", Now: now}:  true,
		{Workspace: "web", Now: now.Add(48 * time.Hour)}:   false,
		{Workspace: "web-2", Now: now}:                     false,
		{Now: now}:                                         false,
		{Workspace: "db", Organization: "Acme", Now: now}:  true,
		{Workspace: "db", Organization: "other", Now: now}: false,
		{Workspace: "db", Now: now}:                        false,
		{Workspace: "old", Now: now}:                       false,
	} {
		if (s.Override(scope) != nil) != holds {
			t.Errorf("%+v: want %v", scope, holds)
		}
	}
}

func TestAnOverrideThatEndsTooFarAheadIsRefusedAlone(t *testing.T) {
	s, err := settings.Parse("s", fmt.Appendf(nil, `overrides:
  - {workspace: web, until: %s, reason: r, owner: o}
  - {workspace: db, until: %s, reason: r, owner: o}
`, hoursAhead(49), hoursAhead(1)), settings.Known{})
	if err != nil {
		t.Fatal(err)
	}
	web := settings.Scope{Workspace: "web", Now: time.Now()}
	if s.Override(web) != nil || !strings.Contains(s.RefusedOverride(web).Refusal(), "line 2") {
		t.Error("the long override holds")
	}
	if db := (settings.Scope{Workspace: "db", Now: time.Now()}); s.Override(db) == nil || s.RefusedOverride(db) != nil {
		t.Error("the sound override does not hold")
	}
}

func TestAFaultyOverrideIsRefusedWithItsLine(t *testing.T) {
	soon := hoursAhead(1)
	for entry, want := range map[string]string{
		"workspace: web, reason: r, owner: o, until: 2020-01-01":                 "is not a time with its zone",
		"workspace: 'web-*', reason: r, owner: o, until: " + soon:                "no wildcard",
		"workspace: '', reason: r, owner: o, until: " + soon:                     "not empty",
		"workspace: web, organization: [a], reason: r, owner: o, until: " + soon: "not empty",
		"workspace: web, reason: r, owner: o":                                    "needs a workspace, an until",
		"reason: r, owner: o, until: " + soon:                                    "needs a workspace, an until",
		"workspace: web, rule: x, reason: r, owner: o, until: " + soon:           `no field "rule"`,
	} {
		_, err := settings.Parse("s", []byte("overrides:\n  - {"+entry+"}"), settings.Known{})
		if err == nil || !strings.HasPrefix(err.Error(), "s:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", entry, err)
		}
	}
}

func TestAWaiverForAnOrganizationHoldsOnlyThere(t *testing.T) {
	const waiver = "waivers: [{rule: main.deny, reason: r, owner: o, organization: %q}]"
	s, err := settings.Parse("s", fmt.Appendf(nil, waiver, "acme"), settings.Known{})
	if err != nil {
		t.Fatal(err)
	}
	for organization, want := range map[string]finding.Level{"acme": finding.Waived, "other": finding.Fail, "": finding.Fail} {
		got := s.Waive([]finding.Finding{{Rule: "main.deny", Level: finding.Fail}}, settings.Scope{Organization: organization})
		if got[0].Level != want {
			t.Errorf("in %q: %s", organization, got[0].Level)
		}
	}
	for _, name := range []string{"", "*"} {
		if _, err := settings.Parse("s", fmt.Appendf(nil, waiver, name), settings.Known{}); err == nil {
			t.Errorf("the organization %q is accepted", name)
		}
	}
}
