package runtask

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/runtask/fakehcp"
)

func TestTheDecisionRecordExplainsARun(t *testing.T) {
	h := newHarness(t, func(context.Context, Run) (Verdict, error) {
		return Verdict{
			Passed:   true,
			Message:  "allowed",
			Outcomes: []Outcome{{ID: "rule", Description: "a value from the plan", Label: "Waived", Level: Info, Address: "a.b"}},
			Record: Record{
				Settings:  "sha256:1234",
				WillBlock: true,
				Waivers:   []Waiver{{Rule: "rule", Owner: "web", Reason: "lab", Line: 3}},
				Override:  &Override{Owner: "platform", Reason: "outage", Until: time.Date(2027, 1, 2, 18, 0, 0, 0, time.UTC)},
			},
		}, nil
	}).start()
	run := h.send(fakehcp.Spec{VCS: fakehcp.VCS{
		RepositoryURL: "https://git.example/acme/infra", Commit: "abc123", Author: "dev", PullRequestURL: "https://git.example/pull/7",
	}})
	h.expect(run, "passed", "allowed")
	h.untilMetric("plangate_overrides_total 1")
	for _, part := range []string{
		`"findings":[{"rule":"rule","level":"info","address":"a.b"}]`,
		`"waivers":[{"rule":"rule","owner":"web","reason":"lab","line":3}]`,
		`"override":{"owner":"platform","reason":"outage","until":"2027-01-02T18:00:00Z"}`,
		`"url":"` + h.hcp.URL + `/app/runs/run-` + run.ID + `","commit":"abc123"`,
		`"enforcement":"mandatory","speculative":true,"author":"dev","pull_request":"https://git.example/pull/7"`,
		`"will_block":true`,
		`"version":"9.9","settings":"sha256:1234"`,
	} {
		if !strings.Contains(h.log.String(), part) {
			t.Errorf("the log lacks %s:\n%s", part, h.log.String())
		}
	}
	h.lacks("the log", h.log.String(), "a value from the plan")
}

func TestOnlyAShortKeyIsWarnedOf(t *testing.T) {
	for key, warned := range map[string]bool{strings.Repeat("k", 31): true, strings.Repeat("k", 32): false} {
		t.Run(key, func(t *testing.T) {
			h := newHarness(t, echoPlan)
			h.config.Keys = []string{key}
			log := h.start().log.String()
			if strings.Contains(log, "HMAC key is short") != warned || strings.Contains(log, key) {
				t.Error(log)
			}
		})
	}
}
