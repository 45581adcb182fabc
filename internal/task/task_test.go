package task_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/task"
	"github.com/plangate/plangate/runtask"
	"github.com/plangate/plangate/runtask/fakehcp"
)

func opener(content []byte) func() (io.Reader, error) {
	if content == nil {
		return nil
	}
	return func() (io.Reader, error) { return bytes.NewReader(content), nil }
}

func TestStages(t *testing.T) {
	read := func(path string) []byte {
		content, _ := os.ReadFile("../../testdata/cases/" + path)
		return content
	}
	pack := func(source string) []byte {
		archive, _ := fakehcp.Pack(fstest.MapFS{"envs/prod/main.tf": {Data: []byte(source)}})
		return archive
	}
	const (
		workload = `resource "kubernetes_namespace" "a" {}` + "\n"
		cluster  = `resource "aws_eks_cluster" "a" { name = "a" }` + "\n"
		onIt     = `provider "kubernetes" { host = aws_eks_cluster.a.endpoint }` + "\n"
	)
	mixed, hidden := read("tag-change/noop.json"), read("helm3-config-path-function/create.json")
	help, _ := rules.Help()
	for name, c := range map[string]struct {
		stage         runtask.Stage
		plan, archive []byte
		settings      string
		passes        bool
		message, body string
	}{
		"plan with source":    {runtask.PostPlan, mixed, pack(string(read("tag-change/main.tf"))), "", false, "1 failure (same-state-cluster), 1 warning", "`envs/prod/main.tf:30`"},
		"plan alone":          {runtask.PreApply, mixed, nil, "", false, "the plan alone was checked", "`aws_eks_cluster.main`"},
		"source decides":      {runtask.PostPlan, hidden, pack(string(read("helm3-config-path-function/main.tf"))), "", false, "kubeconfig-provider", ""},
		"broken archive":      {runtask.PostPlan, hidden, []byte("junk"), "", false, "1 failure (untraced-connection)", ""},
		"needless archive":    {runtask.PostPlan, read("safe-split-data-source-exec/noop.json"), []byte("junk"), "", true, "could not be read", ""},
		"no findings":         {runtask.PostPlan, read("safe-split-data-source-exec/noop.json"), nil, "", true, "No findings.", ""},
		"after the apply":     {runtask.PostApply, mixed, nil, "", true, "nothing is left to gate", ""},
		"certain before plan": {runtask.PrePlan, nil, pack(cluster + onIt + workload), "", false, "1 failure (same-state-cluster)", ""},
		"ratchet before plan": {runtask.PrePlan, nil, pack(cluster + onIt + workload), "existing: warn", true, "1 warning", ""},
		"a variable's value": {runtask.PrePlan, nil, pack(`variable "p" { default = "k" }` + "\n" + `provider "kubernetes" { config_path = var.p }` + "\n" + workload),
			"", true, "1 warning (kubeconfig-provider)", "the check after the plan decides"},
		"a variable's count": {runtask.PrePlan, nil, pack(`variable "n" { default = 1 }` + "\n" + cluster + onIt + `resource "kubernetes_namespace" "a" { count = var.n }`),
			"", true, "1 warning (same-state-cluster)", ""},
		"a presumption": {runtask.PrePlan, nil, pack(`variable "h" {}` + "\n" + cluster + `provider "kubernetes" { host = var.h }` + "\n" + workload),
			"", true, "1 warning (same-state-cluster)", ""},
		"no archive":   {runtask.PrePlan, nil, nil, "", false, "1 failure (untraced-connection)", "no configuration archive"},
		"syntax error": {runtask.PrePlan, nil, pack("x {"), "", false, "1 failure (untraced-connection)", "envs/prod/main.tf:1"},
		"waived":       {runtask.PrePlan, nil, nil, "waivers: [{rule: untraced-connection, workspace: web, reason: r, owner: o}]", true, "1 waived finding", "Waived by"},
	} {
		s, _ := settings.Parse("settings", []byte(c.settings), settings.Known{Builtin: help})
		run := runtask.Run{Details: runtask.Details{Stage: c.stage, Workspace: "web", WorkingDirectory: "/envs/prod/"}, Plan: opener(c.plan), Archive: opener(c.archive)}
		v, err := task.Check(t.Context(), &gate.Gate{Settings: s}, run)
		if err != nil || v.Passed != c.passes || !strings.Contains(v.Message, c.message) || c.body != "" && !strings.Contains(v.Outcomes[0].Body, c.body) {
			t.Errorf("%s: %+v, %v", name, v, err)
		}
	}
}

func TestAUsersRuleOnlyWarnsBeforeThePlan(t *testing.T) {
	policy := filepath.Join(t.TempDir(), "main.rego")
	if err := os.WriteFile(policy, []byte("package main\ndeny contains \"mine\""), 0o600); err != nil {
		t.Fatal(err)
	}
	policies, err := custom.Load(custom.Options{Policies: []string{policy}, AllNamespaces: true, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	g := &gate.Gate{Policies: policies, Settings: &settings.Settings{}}
	archive, _ := fakehcp.Pack(fstest.MapFS{"main.tf": {}})
	for stage, passes := range map[runtask.Stage]bool{runtask.PrePlan: true, runtask.PostPlan: false} {
		v, err := task.Check(t.Context(), g, runtask.Run{Details: runtask.Details{Stage: stage}, Plan: opener([]byte(`{"planned_values":{}}`)), Archive: opener(archive)})
		if err != nil || v.Passed != passes || len(v.Outcomes) != 1 {
			t.Errorf("%s: %+v, %v", stage, v, err)
		}
	}
}

func TestWhatCannotBeCheckedIsAnError(t *testing.T) {
	g := &gate.Gate{Settings: &settings.Settings{}}
	for _, run := range []runtask.Run{
		{Details: runtask.Details{Stage: "mid_plan"}, Plan: opener([]byte(`{"planned_values":{}}`))},
		{Details: runtask.Details{Stage: runtask.PostPlan}},
		{Details: runtask.Details{Stage: runtask.PostPlan}, Plan: opener([]byte{})},
	} {
		if v, err := task.Check(t.Context(), g, run); err == nil {
			t.Errorf("%s: %+v", run.Stage, v)
		}
	}
}
