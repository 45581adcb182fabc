package split

import (
	"bytes"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	stateBackend "github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/split/imports"
	"github.com/plangate/plangate/internal/split/rewrite"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// page is what the templates of the README and the scripts see.
type page struct {
	*rewrite.Patch
	// Out is the output folder, as a path from the top of the repository.
	Out      string
	Roots    []*section
	Failures []failure
	// Adoption is set for the import method.
	Adoption *imports.Adoption
}

// section describes the split of one root.
type section struct {
	*rewrite.Result
	rewrite.Root
	MovesAWSAuth bool
	Reasons      []reason
	// NewVariables and MovedVariables hold names.
	NewVariables, MovedVariables []string
}

type reason struct{ Address, Why string }

// failure is a rule that a root still fails after the patch.
type failure struct {
	Root string
	finding.Finding
}

func newSection(root rewrite.Root, result *rewrite.Result) *section {
	s := &section{Result: result, Root: root}
	for n := range root.Root.AllNodes() {
		isListed := n.Module.Divided && (n.HoldsObjects() || n.IsWorkload())
		if n.Cause() != nil && isListed {
			s.Reasons = append(s.Reasons, reason{n.Address(), explain(n)})
		}
		s.MovesAWSAuth = s.MovesAWSAuth || n.IsAuthMap()
	}
	for _, n := range root.Root.Nodes {
		if n.Kind != graph.Variable || !n.On(graph.New) {
			continue
		}
		s.NewVariables = append(s.NewVariables, n.Label())
		if !n.On(graph.Old) {
			s.MovedVariables = append(s.MovedVariables, n.Label())
		}
	}
	return s
}

func explain(n *graph.Node) string {
	switch cause := n.Cause(); {
	case cause.Reason == graph.Depends:
		other := cause.Other
		for !other.HoldsObjects() && other.Cause().Reason == graph.Depends {
			other = other.Cause().Other
		}
		return "It depends on " + text.Span(other.Address()) + "."
	case cause.Reason == graph.OnlyUsed:
		return "Only what moves uses it, such as " + text.Span(cause.Other.Address()) + "."
	case cause.Reason == graph.TakesKubernetes:
		return "It is not downloaded, and uses a Kubernetes provider."
	case n.Kind == graph.Call:
		return "It holds workloads and no cluster."
	}
	return "It is a workload."
}

// Command is how the team runs one environment of the new root, from its folder.
type Command struct{ Environment, Init, Plan string }

// Commands lists the environments that are run with files.
func (s *section) Commands() []Command {
	var commands []Command
	for _, e := range s.Environments {
		command := Command{Environment: e.Name, Init: "init", Plan: "plan"}
		for _, flag := range e.New.BackendConfig {
			if stateBackend.IsFile(flag) {
				command.Init += " -backend-config=" + imports.ShellQuote(tree.Relative(s.New, flag))
			}
		}
		for _, name := range e.New.VarFiles {
			command.Plan += " -var-file=" + imports.ShellQuote(tree.Relative(s.New, name))
		}
		if command.Init != "init" || command.Plan != "plan" {
			commands = append(commands, command)
		}
	}
	return commands
}

// ChangedEnvironments names those whose flags in the new root are not the ones of the old root.
func (s *section) ChangedEnvironments() []string {
	from := func(root string, inputs manifest.Inputs) (paths []string) {
		for _, flag := range slices.Concat(inputs.BackendConfig, inputs.VarFiles) {
			if stateBackend.IsFile(flag) {
				paths = append(paths, tree.Relative(root, flag))
			}
		}
		return paths
	}
	var names []string
	for _, e := range s.Environments {
		if !s.State.IsFrozen && !slices.Equal(from(s.Old, e.Old), from(s.New, e.New)) {
			names = append(names, e.Name)
		}
	}
	return names
}

func (p *page) findFailures(patched *repo.Repository, check func(repo.Root) ([]finding.Result, error)) error {
	for _, root := range p.Roots {
		for _, dir := range []string{root.Old, root.New} {
			results, err := check(patched.At(dir))
			if err != nil {
				return fmt.Errorf("checking %s with the patch applied: %w", dir, err)
			}
			p.addFailures(dir, results)
		}
	}
	return nil
}

func (p *page) addFailures(dir string, results []finding.Result) {
	for _, result := range results {
		for _, f := range result.Findings {
			if f.IsFailure() && f.Builtin {
				p.Failures = append(p.Failures, failure{dir, f})
			}
		}
	}
}

// notes says in short what may make the user want another patch.
func (p *page) notes() []string {
	var notes []string
	for _, fork := range p.Forks {
		if len(fork.Callers) > 0 {
			notes = append(notes, fmt.Sprintf("%s is copied, because %s also uses it. Name every root that does, "+
				"and it is divided with no copy.", text.Line(fork.Module), text.Some(fork.Callers, 10, text.Line)))
		}
	}
	for _, root := range p.Roots {
		for _, name := range root.State.UnreadFiles {
			notes = append(notes, text.Line(name)+" is encrypted, is not UTF-8 or has a syntax error, so it gets no twin.")
		}
		if len(root.State.Pipelines) > 0 {
			notes = append(notes, fmt.Sprintf("The backend of %s comes from its pipeline, which must give %s another state.",
				text.Line(root.Old), text.Line(root.New)))
		}
		for _, call := range root.Unread {
			if call.MayHoldWorkloads {
				notes = append(notes, fmt.Sprintf("%s is not downloaded, so it stays in %s. If it holds workloads, "+
					"run `terraform get` there and split again.", text.Line(call.Address()), text.Line(root.Old)))
			}
		}
	}
	return notes
}

// manifest returns what migrate needs to know of the split.
func (p *page) manifest() manifest.Manifest {
	var m manifest.Manifest
	for _, s := range p.Roots {
		root := manifest.Root{
			Old:             s.Old,
			New:             s.New,
			Terragrunt:      s.Unit != nil,
			OpenTofu:        s.OpenTofu,
			KeepsWorkloads:  s.KeepsWorkloads,
			Reader:          s.Reader,
			StateVariable:   s.State.Variable,
			WorkspaceSuffix: s.State.WorkspaceSuffix,
			Environments:    s.Environments,
		}
		for _, move := range s.Moves() {
			root.Moves = append(root.Moves, move.Move)
		}
		m.Roots = append(m.Roots, root)
	}
	for _, to := range slices.Sorted(maps.Keys(p.Copies)) {
		m.Copies = append(m.Copies, p.Copies[to])
	}
	return m
}

//go:embed templates
var templates embed.FS

func (p *page) render(name string) ([]byte, error) {
	functions := template.FuncMap{
		"code":  text.Span,
		"codes": func(names []string) string { return text.Some(names, len(names), text.Span) },
		"cell":  func(s string) string { return strings.ReplaceAll(text.Span(s), "|", `\|`) },
		"quote": imports.ShellQuote,
	}
	parsed, err := template.New("").Funcs(functions).ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = parsed.ExecuteTemplate(&out, name+".tmpl", p)
	return out.Bytes(), err
}
