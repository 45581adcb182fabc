// Package rules runs the built-in Rego rules over the tracer's facts.
//
// The rules have a compiler of their own and no store, so nothing in a user's
// Rego or data can reach them.
package rules

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/regojson"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/policies"
)

// Untraced is the rule for a link that is missing.
const Untraced finding.Rule = "untraced-connection"

type engine struct {
	query rego.PreparedEvalQuery
	help  []finding.Help
}

var (
	parsed    = sync.OnceValues(parse)
	described = sync.OnceValues(describe)
	loaded    = sync.OnceValues(load)
)

// Prepare starts compiling the rules, so that it overlaps with reading a plan.
func Prepare() { go loaded() } //nolint:errcheck // Judge reports the error.

// Help describes every rule, failing ones first.
func Help() ([]finding.Help, error) { return described() }

func describe() ([]finding.Help, error) {
	modules, err := parsed()
	if err != nil {
		return nil, err
	}
	var file struct{ Levels []finding.Help }
	levels, err := policies.Rules.ReadFile("levels.yaml")
	if err == nil {
		err = yaml.Unmarshal(levels, &file)
	}
	help := file.Levels
	for i, rule := range help {
		name := strings.ReplaceAll(string(rule.Rule), "-", "_")
		module := modules["rules/"+name+"/"+name+".rego"]
		if module == nil || len(module.Annotations) == 0 {
			return nil, fmt.Errorf("rule %s has no package with metadata", rule.Rule)
		}
		metadata := module.Annotations[0]
		help[i].Title = metadata.Title
		help[i].Impact, _ = metadata.Custom["impact"].(string)
		help[i].Fix, _ = metadata.Custom["fix"].(string)
	}
	return help, err
}

func parse() (map[string]*ast.Module, error) {
	modules := map[string]*ast.Module{}
	options := ast.ParserOptions{ProcessAnnotation: true, Capabilities: ast.CapabilitiesForThisVersion()}
	return modules, fs.WalkDir(policies.Rules, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".rego") || strings.HasSuffix(name, "_test.rego") {
			return err
		}
		content, err := policies.Rules.ReadFile(name)
		if err == nil {
			modules[name], err = ast.ParseModuleWithOpts(name, string(content), options)
		}
		return err
	})
}

func load() (*engine, error) {
	help, err := Help()
	if err != nil {
		return nil, err
	}
	modules, _ := parsed()
	compiler := ast.NewCompiler()
	if compiler.Compile(modules); compiler.Failed() {
		return nil, compiler.Errors
	}
	query, err := rego.New(rego.Compiler(compiler), rego.Query("data.plangate.main.violations"), rego.StrictBuiltinErrors(true)).
		PrepareForEval(context.Background())
	return &engine{query, help}, err
}

// Judge returns the rules' findings at their default levels, in order.
func Judge(ctx context.Context, facts *trace.Facts) ([]finding.Finding, error) {
	violations, e, err := evaluate(ctx, facts)
	if err != nil {
		return nil, fmt.Errorf("built-in rules: %w", err)
	}
	return fold(violations, facts, e.help)
}

func evaluate(ctx context.Context, facts *trace.Facts) ([]violation, *engine, error) {
	// The rules name only a group's first workload, and there can be thousands.
	brief := *facts
	brief.Groups = make([]*trace.Group, len(facts.Groups))
	for i, group := range facts.Groups {
		first := *group
		first.Workloads, brief.Groups[i] = group.Workloads[:1], &first
	}
	input, err := regojson.From(brief)
	if err != nil {
		return nil, nil, err
	}
	e, err := loaded()
	if err != nil {
		return nil, nil, err
	}
	results, err := e.query.Eval(ctx, rego.EvalParsedInput(input))
	if err != nil {
		return nil, nil, err
	}
	if len(results) != 1 {
		return nil, nil, fmt.Errorf("%d results instead of one", len(results))
	}
	var violations []violation
	encoded, err := json.Marshal(results[0].Expressions[0].Value)
	if err == nil {
		err = json.Unmarshal(encoded, &violations)
	}
	return violations, e, err
}
