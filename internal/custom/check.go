package custom

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/resolver"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/print"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/regojson"
	"github.com/plangate/plangate/internal/text"
)

const contextKey = "plangate"

var (
	contextRef = ast.Ref{ast.DefaultRootDocument, ast.StringTerm(contextKey)}
	fileRef    = ast.Ref{ast.DefaultRootDocument, ast.StringTerm("conftest"), ast.StringTerm("file")}
)

// Subject is one thing to check.
type Subject struct {
	Name string
	// Input is nil for source alone. Only the rules that read no input run then.
	Input ast.Value
	// Context builds data.plangate, if a policy asks for it.
	Context func() (ast.Value, error)
}

// file builds data.conftest.file.
func (s Subject) file() (ast.Value, error) {
	path, err := filepath.Abs(s.Name)
	if err != nil {
		return nil, err
	}
	return regojson.From(map[string]string{"name": filepath.Base(path), "dir": filepath.Dir(path)})
}

// Check returns one result for each namespace.
func (p *Policies) Check(ctx context.Context, subject Subject) ([]finding.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, p.options.Timeout,
		fmt.Errorf("the policies ran for longer than the limit of %s (--timeout)", p.options.Timeout))
	defer cancel()
	transaction, err := p.store.NewTransaction(ctx)
	if err != nil {
		return nil, err
	}
	defer p.store.Abort(ctx, transaction)

	e := &evaluation{
		Policies: p, subject: subject, transaction: transaction,
		cache: topdown.NewVirtualCache(), stop: topdown.NewCancel(),
	}
	context.AfterFunc(ctx, e.stop.Cancel)
	results := make([]finding.Result, len(p.namespaces))
	for i, n := range p.namespaces {
		results[i], err = e.namespace(ctx, n)
		if err != nil {
			return nil, err
		}
	}
	results[0].Notices = append(results[0].Notices, p.notices...)
	return results, nil
}

// evaluation is the check of one subject.
type evaluation struct {
	*Policies
	subject     Subject
	transaction storage.Transaction
	// cache lets all the queries share the values of helper rules.
	cache topdown.VirtualCache
	stop  topdown.Cancel
	// logs holds what the current namespace has printed or traced.
	logs []finding.Query
}

// namespace counts successes as conftest does: the silent rule names, or the
// definitions less the results if that is more.
func (e *evaluation) namespace(ctx context.Context, n *namespace) (finding.Result, error) {
	result := finding.Result{Name: e.subject.Name, Namespace: n.name}
	var definitions, skipped int
	e.logs = nil
	for _, r := range n.rules {
		if r.readsInput && e.subject.Input == nil {
			skipped++
			continue
		}
		found, err := e.rule(ctx, r)
		if err != nil {
			return result, fmt.Errorf("policy rule %s: %w", r.help[0].RegoName, err)
		}
		definitions += len(r.definitions)
		if len(found) == 0 {
			result.Successes++
		}
		result.Findings = append(result.Findings, found...)
	}
	result.Successes = max(result.Successes, definitions-len(result.Findings))
	result.Queries = e.logs
	if skipped > 0 {
		result.Notices = []string{fmt.Sprintf("There is no plan here, so %s of package %s did not run.",
			text.Count(skipped, "rule"), text.Span(n.name))}
	}
	return result, nil
}

func (e *evaluation) rule(ctx context.Context, r *rule) ([]finding.Finding, error) {
	if r.exception != nil {
		solutions, err := e.solve(ctx, *r.exception)
		if err != nil || len(solutions) > 0 {
			return slices.Repeat([]finding.Finding{r.excepted()}, len(solutions)), err
		}
	}
	// Definitions with the same description make one set, so that a result
	// that two of them give is reported once.
	values := map[finding.Help][]*ast.Term{}
	for _, q := range r.queries {
		solutions, err := e.solve(ctx, q.query)
		if err != nil {
			return nil, err
		}
		values[q.help] = append(values[q.help], solutions...)
	}
	var all []finding.Finding
	for _, q := range r.queries {
		found, err := q.findings(values[q.help])
		if err != nil {
			return nil, err
		}
		delete(values, q.help)
		all = append(all, found...)
	}
	return all, nil
}

// solve returns the value of resultVar in each of the query's solutions.
func (e *evaluation) solve(ctx context.Context, q query) ([]*ast.Term, error) {
	log := &queryLog{finding.Query{Text: q.text}}
	run := topdown.NewQuery(q.body).WithCompiler(e.compiler).WithStore(e.store).WithTransaction(e.transaction).
		WithRuntime(e.runtime).WithCancel(e.stop).WithVirtualCache(e.cache).WithPrintHook(log).
		WithStrictBuiltinErrors(e.options.BuiltinErrors).
		WithResolver(contextRef, lazyValue(e.subject.Context)).WithResolver(fileRef, lazyValue(e.subject.file))
	if e.subject.Input != nil {
		run = run.WithInput(ast.NewTerm(e.subject.Input))
	}
	tracer := topdown.NewBufferTracer()
	if e.options.Trace {
		// A shared cache would hide the helper rules from all but the first trace.
		run = run.WithQueryTracer(tracer).WithVirtualCache(topdown.NewVirtualCache())
	}
	var solutions []*ast.Term
	err := run.Iter(ctx, func(bindings topdown.QueryResult) error {
		solutions = append(solutions, bindings[resultName])
		return nil
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	log.Trace = traceLines(*tracer)
	if len(log.Trace)+len(log.Prints) > 0 {
		e.logs = append(e.logs, log.Query)
	}
	return solutions, withoutOperands(err)
}

// withoutOperands shortens the error of a built-in function, which can quote an
// operand that is a secret. The parse_config functions name only a file.
func withoutOperands(err error) error {
	inner, ok := errors.AsType[*topdown.Error](err)
	if !ok || inner.Code != topdown.BuiltinErr || strings.HasPrefix(inner.Message, "parse_co") {
		return err
	}
	function, _, _ := strings.Cut(inner.Message, ":")
	return fmt.Errorf("%v: the built-in function %s gave an error", inner.Location, function)
}

// lazyValue is a document that is built only if a policy reads it.
type lazyValue func() (ast.Value, error)

func (l lazyValue) Eval(context.Context, resolver.Input) (resolver.Result, error) {
	value, err := l()
	return resolver.Result{Value: value}, err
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

func lines(s string) []string { return strings.FieldsFunc(s, func(r rune) bool { return r == '\n' }) }
