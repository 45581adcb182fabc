//go:build integration

package oracle

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/finding"
)

// hazard is what Terraform really did with a route.
type hazard int

const (
	noWorkload hazard = iota
	sound
	kubeconfig
	noEndpoint
	sameState
)

func (h hazard) String() string {
	return [...]string{"no workload", "a sound endpoint", "a kubeconfig", "no endpoint", "this state's cluster"}[h]
}

// rule returns the rule that must fail the hazard. It is empty if none may fail.
func (h hazard) rule() finding.Rule {
	return [...]finding.Rule{"", "", "kubeconfig-provider", "unconfigured-provider", "same-state-cluster"}[h]
}

func hazardOf(given configuration, created bool) hazard {
	switch {
	case !created:
		return noWorkload
	case given.kubeconfig:
		return kubeconfig
	case given.host == "":
		return noEndpoint
	case given.host == endpointOf(ownCluster):
		return sameState
	}
	return sound
}

// check is one way of checking a root. The first plan creates everything, and the later one changes nothing.
type check int

const (
	firstWithSource check = iota
	laterWithSource
	firstAlone
	laterAlone
	scan
	prePlan
)

func (c check) String() string {
	return [...]string{"first plan with source", "later plan with source", "first plan alone", "later plan alone", "scan", "pre_plan"}[c]
}

type outcome string

const (
	right outcome = "right"
	// excused is a verdict that differs from the truth where the contract allows it.
	excused outcome = "excused"
	wrong   outcome = "wrong"
)

// comparison sets the findings about one route against the truth.
type comparison struct {
	way      check
	tool     string
	route    *route
	truth    hazard
	findings []finding.Finding
	linked   bool
}

func (c comparison) got() string {
	var all []string
	for _, f := range c.findings {
		all = append(all, fmt.Sprint(f.Level, " ", f.Rule, f.Notes))
	}
	return "[" + strings.Join(all, ", ") + "]"
}

func (c comparison) fails() bool {
	return slices.ContainsFunc(c.findings, func(f finding.Finding) bool { return f.Level == finding.Fail })
}

// traced reports whether the hazard's own rule found it, on evidence and not by presumption.
func (c comparison) traced() bool {
	if c.truth == sameState && c.way == prePlan {
		// The cluster's one finding fails for another route's sake, and then lists only what is certain.
		return c.linked
	}
	fired := slices.ContainsFunc(c.findings, func(f finding.Finding) bool { return f.Rule == c.truth.rule() })
	return fired && (c.truth != sameState || c.linked)
}

func (c comparison) outcome() outcome {
	isHazard := c.truth.rule() != ""
	switch {
	case !isHazard && !c.fails():
		return right
	case isHazard && c.traced() && (c.fails() || c.way == prePlan):
		return right
	case c.isExcused():
		return excused
	}
	return wrong
}

// lacksValue reports whether this way of checking cannot have the route's value.
func (c comparison) lacksValue() bool {
	r := c.route
	// A data source is not read while its argument is unknown, even for a decoy's sake.
	switch c.way {
	case scan:
		return r.needsState
	case prePlan:
		return r.needsState || r.setOutside
	case firstWithSource:
		return r.inNoPlan || r.needsApply || r.needsState
	case laterWithSource:
		return r.inNoPlan
	}
	return r.inNoPlan || r.needsApply || r.needsState || r.hiddenInPlan || r.hiddenKeys || r.ambiguousPlan
}

// isExcused holds the contract's exceptions. They all need a value that could not be had.
func (c comparison) isExcused() bool {
	alone := c.way == firstAlone || c.way == laterAlone
	if c.truth == noWorkload {
		// A plan omits a count that a function makes of constants, and OpenTofu's does not say that it is complete.
		return alone && c.tool == "tofu"
	}
	if !c.lacksValue() {
		return false
	}
	switch c.truth {
	case sound:
		// A hidden path is set, and a hidden host does not point elsewhere. But nothing uncertain blocks before a plan.
		return c.way != prePlan
	case noEndpoint:
		// A host that is set shows an endpoint, whatever its value.
		return true
	case sameState:
		// The presumption must still stop it, unless what could be seen shows another value.
		return c.fails() || c.way == prePlan || (alone && c.route.hiddenInPlan)
	}
	// A kubeconfig escapes only where what could be seen shows an empty path, or an object with an endpoint.
	showsOtherwise := c.route.hiddenKeys || c.route.hiddenInPlan || c.route.inNoPlan
	return c.fails() || (c.way == prePlan && c.route.setOutside) || (alone && showsOtherwise)
}

// tally counts comparisons by their way, their truth and their outcome.
type tally map[string]int

func (counts tally) report(t *testing.T) {
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[key], key)
	}
	for _, truth := range []hazard{noWorkload, sound, kubeconfig, noEndpoint, sameState} {
		if counts[laterWithSource.String()+", "+truth.String()+": "+string(right)] == 0 {
			t.Errorf("no route had %s, so nothing is proved about that", truth)
		}
	}
}
