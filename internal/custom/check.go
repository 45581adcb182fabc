package custom

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/resolver"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/print"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/regojson"
	"github.com/plangate/plangate/internal/text"
)

const contextKey = "plangate"

var (
	contextRef = ast.MustParseRef("data." + contextKey)
	fileRef    = ast.MustParseRef("data.conftest.file")
)

// Subject is one thing to check.
type Subject struct {
	Name string
	// Input is nil for source alone. Only the rules that read no input run then.
	Input ast.Value
	// Context builds data.plangate, if a policy asks for it.
	Context func() (ast.Value, error)
}

// Check returns one result for each namespace.
func (p *Policies) Check(ctx context.Context, subject Subject) ([]finding.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, p.options.Timeout,
		fmt.Errorf("the policies ran for longer than the limit of %s (--timeout)", p.options.Timeout))
	defer cancel()
	options := []rego.EvalOption{
		rego.EvalParsedInput(subject.Input),
		rego.EvalResolver(contextRef, lazyValue(subject.Context)),
		rego.EvalResolver(fileRef, lazyValue(func() (ast.Value, error) {
			path, err := filepath.Abs(subject.Name)
			if err != nil {
				return nil, err
			}
			return regojson.From(map[string]string{"name": filepath.Base(path), "dir": filepath.Dir(path)})
		})),
		// Helper rules are evaluated once for all the queries.
		rego.EvalVirtualCache(topdown.NewVirtualCache()),
	}
	var results []finding.Result
	for _, n := range p.namespaces {
		e := evaluation{options: options, trace: p.options.Trace, result: finding.Result{Name: subject.Name, Namespace: n.name}}
		if err := e.namespace(ctx, n, subject.Input != nil); err != nil {
			return nil, err
		}
		results = append(results, e.result)
	}
	return results, nil
}

type lazyValue func() (ast.Value, error)

func (l lazyValue) Eval(context.Context, resolver.Input) (resolver.Result, error) {
	value, err := l()
	return resolver.Result{Value: value}, err
}

// evaluation is the check of one namespace.
type evaluation struct {
	options []rego.EvalOption
	trace   bool
	result  finding.Result
}

// namespace counts successes as conftest does: the silent rule names, or the
// definitions less the results if that is more.
func (e *evaluation) namespace(ctx context.Context, n namespace, hasPlan bool) error {
	definitions, waiting := 0, 0
	for _, r := range n.rules {
		if r.needsPlan && !hasPlan {
			waiting++
			continue
		}
		found, err := e.rule(ctx, r)
		if err != nil {
			return fmt.Errorf("policy rule %s: %w", r.name, err)
		}
		if definitions += r.definitions; len(found) == 0 {
			e.result.Successes++
		}
		e.result.Findings = append(e.result.Findings, found...)
	}
	e.result.Successes = max(e.result.Successes, definitions-len(e.result.Findings))
	if waiting > 0 {
		e.result.Notices = append(e.result.Notices, fmt.Sprintf("There is no plan here, so %s of package %s did not run.", text.Count(waiting, "rule"), text.Span(n.name)))
	}
	return nil
}

func (e *evaluation) rule(ctx context.Context, r rule) ([]finding.Finding, error) {
	if r.exception != nil {
		results, err := e.ask(ctx, *r.exception)
		if err != nil || len(results) > 0 {
			exceptions := make([]finding.Finding, len(results))
			for i := range exceptions {
				exceptions[i] = finding.Finding{Rule: r.name, Level: finding.Waived, Message: r.exception.text}
			}
			return exceptions, err
		}
	}
	results, err := e.ask(ctx, r.query)
	if err != nil || len(results) == 0 {
		return nil, err
	}
	value, err := ast.InterfaceToValue(results[0].Expressions[0].Value)
	if err != nil {
		return nil, err
	}
	return r.findings(value, "")
}

func (e *evaluation) ask(ctx context.Context, q query) (rego.ResultSet, error) {
	log := &queryLog{finding.Query{Text: q.text}}
	options := append([]rego.EvalOption{rego.EvalPrintHook(log)}, e.options...)
	tracer := topdown.NewBufferTracer()
	if e.trace {
		options = append(options, rego.EvalQueryTracer(tracer), rego.EvalVirtualCache(topdown.NewVirtualCache()))
	}
	results, err := q.prepared.Eval(ctx, options...)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if log.Trace = traceLines(*tracer); len(log.Trace)+len(log.Prints) > 0 {
		e.result.Queries = append(e.result.Queries, log.Query)
	}
	if inner, ok := errors.AsType[*topdown.Error](err); ok && inner.Code == topdown.BuiltinErr && !strings.HasPrefix(inner.Message, "parse_co") {
		// The rest of the message can quote an operand, which may be a secret.
		function, _, _ := strings.Cut(inner.Message, ":")
		return nil, fmt.Errorf("%v: the built-in function %s gave an error", inner.Location, function)
	}
	return results, err
}

type queryLog struct{ finding.Query }

// Print receives the output of print().
func (l *queryLog) Print(at print.Context, message string) error {
	l.Prints = append(l.Prints, fmt.Sprintf("%v: %s", at.Location, message))
	return nil
}

func traceLines(events []*topdown.Event) []string {
	var out bytes.Buffer
	topdown.PrettyTrace(&out, events)
	return lines(out.String())
}
