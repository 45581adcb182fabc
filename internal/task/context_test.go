package task_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/task"
	"github.com/plangate/plangate/runtask"
	"github.com/plangate/plangate/runtask/fakehcp"
)

const describingPolicy = `package main

run := data.plangate.run

# METADATA
# title: The title
# related_resources: [https://wiki.example/rule]
# custom:
#   id: ACME-1
#   fix: The fix
deny contains {"msg": message, "address": "aws_eks_cluster.main"} if {
	message := concat(" ", [run.repository, run.branch, run.commit, run.author, run.terraform_workspace])
}
`

func checkExample(t *testing.T, g *gate.Gate, details runtask.Details) runtask.Verdict {
	const example = "../../examples/same-state"
	plan, _ := os.ReadFile(example + "/plan.json")
	archive, _ := fakehcp.Pack(os.DirFS(example))
	details.Stage = runtask.PostPlan
	v, err := task.Check(t.Context(), g, runtask.Run{Details: details, Plan: opener(plan), Archive: opener(archive)})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestAUsersRuleSeesTheRunAndIsShownInFull(t *testing.T) {
	policy := filepath.Join(t.TempDir(), "main.rego")
	if err := os.WriteFile(policy, []byte(describingPolicy), 0o600); err != nil {
		t.Fatal(err)
	}
	policies, err := custom.Load(custom.Options{Policies: []string{policy}, AllNamespaces: true, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	o := checkExample(t, &gate.Gate{Policies: policies, Settings: &settings.Settings{}}, runtask.Details{
		Workspace:     "web",
		Author:        "an-author",
		RepositoryURL: "https://git.example/acme/infra",
		Branch:        "topic",
		CommitURL:     "https://git.example/acme/infra/commit/abc123",
	}).Outcomes[1]
	if o.ID != "ACME-1" || o.Description != "acme/infra topic abc123 an-author web" || o.URL != "https://wiki.example/rule" {
		t.Errorf("%+v", o)
	}
	for _, part := range []string{"`main.tf:30`", "The title", "The fix"} {
		if !strings.Contains(o.Body, part) {
			t.Errorf("the body lacks %s:\n%s", part, o.Body)
		}
	}
}

func TestTheRecordHasTheWaiversThatWereUsed(t *testing.T) {
	const content = `waivers:
  - {rule: main.deny, reason: unused, owner: web}
  - {rule: same-state-cluster, reason: old, owner: platform}
`
	help, _ := rules.Help()
	s, err := settings.Parse("s", []byte(content), settings.Known{Builtin: help, OtherSets: true})
	if err != nil {
		t.Fatal(err)
	}
	v := checkExample(t, &gate.Gate{Settings: s}, runtask.Details{})
	want := runtask.Waiver{Rule: "same-state-cluster", Owner: "platform", Reason: "old", Line: 3}
	if len(v.Record.Waivers) != 1 || v.Record.Waivers[0] != want || !strings.HasPrefix(v.Record.Settings, "sha256:") {
		t.Errorf("%+v", v.Record)
	}
	if address := v.Fit().Record.Findings[1].Address; address != "aws_eks_cluster.main" {
		t.Errorf("the waived finding is at %q", address)
	}
}
