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

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/regojson"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/policies"
)

// Untraced is the rule for a verdict that hangs on something that could not be seen.
const Untraced finding.Rule = "untraced-connection"

var compiled = sync.OnceValues(compile)

// Prepare starts compiling the rules, so that it overlaps with reading a plan.
func Prepare() { go compiled() } //nolint:errcheck // Evaluate reports the error.

var capabilities = sync.OnceValue(func() *ast.Capabilities { return ast.CapabilitiesForThisVersion() })

func compile() (rego.PreparedEvalQuery, error) {
	modules := map[string]*ast.Module{}
	err := fs.WalkDir(policies.Rules, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".rego") || strings.HasSuffix(name, "_test.rego") {
			return err
		}
		content, err := policies.Rules.ReadFile(name)
		if err != nil {
			return err
		}
		modules[name], err = ast.ParseModuleWithOpts(name, string(content), ast.ParserOptions{Capabilities: capabilities()})
		return err
	})
	if err != nil {
		return rego.PreparedEvalQuery{}, err
	}
	compiler := ast.NewCompiler().WithCapabilities(capabilities())
	compiler.Compile(modules)
	if compiler.Failed() {
		return rego.PreparedEvalQuery{}, compiler.Errors
	}
	return rego.New(
		rego.Compiler(compiler),
		rego.Capabilities(capabilities()),
		rego.Query("data.plangate.main.violations"),
		rego.StrictBuiltinErrors(true),
	).PrepareForEval(context.Background())
}

// Evaluate returns the rules' findings at their default levels, in order.
func Evaluate(ctx context.Context, facts *trace.Facts) ([]finding.Finding, error) {
	help, err := Help()
	if err != nil {
		return nil, err
	}
	violations, err := violationsIn(ctx, facts)
	if err != nil {
		return nil, fmt.Errorf("built-in rules: %w", err)
	}
	return fold(violations, facts, help)
}

func violationsIn(ctx context.Context, facts *trace.Facts) ([]violation, error) {
	// The rules name only a group's first workload, and there can be thousands.
	brief := *facts
	brief.Groups = make([]*trace.Group, len(facts.Groups))
	for i, group := range facts.Groups {
		first := *group
		first.Workloads = group.Workloads[:1]
		brief.Groups[i] = &first
	}
	input, err := regojson.From(brief)
	if err != nil {
		return nil, err
	}
	query, err := compiled()
	if err != nil {
		return nil, err
	}
	results, err := query.Eval(ctx, rego.EvalParsedInput(input))
	if err != nil {
		return nil, err
	}
	if len(results) != 1 {
		return nil, fmt.Errorf("%d results instead of one", len(results))
	}
	var violations []violation
	encoded, err := json.Marshal(results[0].Expressions[0].Value)
	if err == nil {
		err = json.Unmarshal(encoded, &violations)
	}
	return violations, err
}
