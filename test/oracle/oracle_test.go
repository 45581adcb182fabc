//go:build integration

// Package oracle holds the gate to what Terraform and OpenTofu really do. It
// generates programs that send a value to a provider by composed routes, applies
// them with a provider that records how it was configured, and compares each
// workload's verdict with that record.
package oracle

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/internal/trace/identity"
)

var (
	programs  = flag.Int("programs", 6, "how many programs to generate")
	routes    = flag.Int("routes", 50, "how many routes each program has")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first program")
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestVerdictsAgreeWithTerraform(t *testing.T) {
	recorded, attach := startStandIns(t)
	counts := tally{}
	for i := range uint64(*programs) {
		p := generate(*firstSeed+i, *routes, nil)
		for _, tool := range []string{"terraform", "tofu"} {
			t.Run(fmt.Sprintf("seed %d %s", *firstSeed+i, tool), func(t *testing.T) {
				r := layOut(t, p, tool, attach)
				r.run("get")
				firstPlan := r.plan()
				r.run("apply", "tfplan")
				truth := recorded.take()
				r.compare(truth, firstPlan, r.plan(), counts)
			})
		}
	}
	counts.report(t)
}

// root is a program on disk, and the tool that runs it.
type root struct {
	*program
	t         *testing.T
	dir, tool string
	env       []string
}

func layOut(t *testing.T, p *program, tool, attach string) root {
	r := root{program: p, t: t, dir: t.TempDir(), tool: tool}
	for name, content := range p.files {
		if tool == "terraform" && strings.HasSuffix(name, ".tofu") {
			continue
		}
		must(t, os.MkdirAll(filepath.Join(r.dir, filepath.Dir(name)), 0o700))
		must(t, os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600))
	}
	r.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TF_REATTACH_PROVIDERS=" + attach,
		"CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true", "TF_INPUT=0", "TF_CLI_ARGS=-no-color", "TF_WORKSPACE=" + workspace,
	}
	r.env = append(r.env, "TG_NO_AUTO_INIT=true", "TG_LOG_LEVEL=error", "TG_NO_COLOR=true", "TG_TF_PATH="+tool)
	for name, text := range p.environment {
		r.env = append(r.env, "TF_VAR_"+name+"="+text)
	}
	return r
}

func (r root) run(command string, args ...string) []byte {
	r.t.Helper()
	isOtherUnit := filepath.Base(r.dir) == dependencyDir
	if !isOtherUnit && (command == "plan" || command == "apply") {
		for name, text := range r.flags {
			args = slices.Insert(args, 0, "-var="+name+"="+text)
		}
	}
	if command == "plan" {
		args = append(args, "-var-file="+varFile)
	}
	var problems bytes.Buffer
	tool := exec.Command(r.tool, append([]string{command}, args...)...)
	if r.unit != nil {
		tool = exec.Command("terragrunt", slices.Concat([]string{"run", "--tf-path", r.tool, "--", command}, args)...)
	}
	tool.Dir, tool.Env, tool.Stderr = r.dir, r.env, &problems
	output, err := tool.Output()
	if err != nil {
		r.t.Fatalf("%s %s: %v\n%.3000s", r.tool, command, err, problems.String())
	}
	return output
}

func (r root) plan() []byte {
	r.run("plan", "-out=tfplan")
	return r.run("show", "-json", "tfplan")
}

// report is what one way of checking a root gives.
type report struct {
	findings []finding.Finding
	facts    []*trace.Facts
}

func (r root) check(values []source.Values, adjust func(*gate.Subject)) report {
	r.t.Helper()
	g := gate.Gate{Settings: &settings.Settings{}}
	for subject, err := range g.Roots(r.dir, false, values) {
		must(r.t, err)
		subject.Run.TerraformWorkspace = workspace
		adjust(&subject)
		results, err := g.Check(r.t.Context(), subject)
		must(r.t, err)
		if len(results[0].Notices) > 0 {
			r.t.Errorf("the source was not used in full: %v", results[0].Notices)
		}
		adjust(&subject)
		facts, err := g.Facts(r.t.Context(), subject)
		must(r.t, err)
		return report{results[0].Findings, facts}
	}
	r.t.Fatal("there is no root")
	return report{}
}

func (r root) compare(truth map[string]configuration, firstPlan, laterPlan []byte, counts tally) {
	var values []source.Values
	for _, variables := range []map[string]string{r.flags, r.environment} {
		for name, text := range variables {
			value, err := source.Var(name + "=" + text)
			must(r.t, err)
			values = append(values, value)
		}
	}
	if r.unit != nil {
		// A unit is one environment, so a var file is named as it is to Terragrunt.
		file, err := source.VarFile(filepath.Join(r.dir, varFile))
		must(r.t, err)
		values = append(values, file)
	}
	withSource := func(plan []byte) func(*gate.Subject) {
		return func(s *gate.Subject) {
			if place, _ := s.Source(); place.Root != nil {
				s.Source = gate.PlanSource(*place.Root)
			}
			s.Plan = bytes.NewReader(plan)
		}
	}
	alone := func(plan []byte) func(*gate.Subject) {
		return func(s *gate.Subject) { *s = gate.Subject{Run: s.Run, Plan: bytes.NewReader(plan)} }
	}
	// An archive is no repository, and shows no environments.
	beforePlan := func(s *gate.Subject) {
		place, err := s.Source()
		place.Root = nil
		s.Source = func() (gate.Source, error) { return place, err }
		s.Provisional = true
	}
	reports := map[check]report{
		firstWithSource: r.check(nil, withSource(firstPlan)),
		laterWithSource: r.check(nil, withSource(laterPlan)),
		firstAlone:      r.check(nil, alone(firstPlan)),
		laterAlone:      r.check(nil, alone(laterPlan)),
		scan:            r.check(values, func(*gate.Subject) {}),
	}
	// HCP Terraform does not run Terragrunt.
	if r.unit == nil {
		reports[prePlan] = r.check(nil, beforePlan)
	}
	for way, found := range reports {
		for _, route := range r.routes {
			given, created := truth[route.name]
			c := comparison{
				way: way, tool: r.tool, route: route, truth: hazardOf(given, created),
				findings: found.about(route), linked: found.links(route),
			}
			outcome := c.outcome()
			counts[way.String()+", "+c.truth.String()+": "+string(outcome)]++
			if outcome == wrong {
				r.t.Errorf("%s: %s has %s, but got %s\n%s\n%s", way, route.name, c.truth, c.got(), strings.Join(route.steps, " | "), route.text.String())
			}
		}
	}
}

func (r *route) isWorkload(address string) bool { return strings.HasSuffix(address, "."+r.name) }

// about returns the findings that list the route's workload.
func (found report) about(r *route) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(found.findings), func(f finding.Finding) bool {
		return !slices.ContainsFunc(f.Workloads, r.isWorkload)
	})
}

// links reports whether evidence, and not the presumption, ties the route's workload to the cluster.
func (found report) links(r *route) bool {
	isEvidence := func(link identity.Link) bool { return link.Evidence != identity.Presumed }
	for _, facts := range found.facts {
		for _, group := range facts.Groups {
			reaches := func(address string) bool { return slices.ContainsFunc(facts.Connections[address].Links, isEvidence) }
			if slices.ContainsFunc(group.Workloads, r.isWorkload) && slices.ContainsFunc(group.Connections, reaches) {
				return true
			}
		}
	}
	return false
}
