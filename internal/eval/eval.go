// Package eval answers three questions about the model's expressions: what is
// the value, where does it come from, and what does it depend on.
//
// It follows variables, locals and outputs across modules, on demand, and
// remembers each answer, so its cost is linear in what was asked about. It runs
// nothing, and knows nothing of Kubernetes.
//
// Whatever it cannot work out is unknown. It says that a value has no such part
// only where it can show that.
package eval

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
)

const (
	// maxWork bounds one evaluation, in units of about one value or 16 bytes.
	maxWork = 10_000_000
	// maxDepth bounds a chain of references.
	maxDepth = 10_000
	// maxKeys is how many instances of one block are evaluated one by one.
	maxKeys = 64
	// maxKeyedScopes is how many module instances are, in all.
	maxKeyedScopes = 5_000
	// cancelInterval is how much work is done between looks at the context.
	cancelInterval = 1 << 14
)

// ErrTooCostly reports expressions that go past the limits above.
var ErrTooCostly = errors.New("the configuration's expressions exceed the evaluation limit " +
	"(10 million steps, references 10,000 deep); simplify the largest loops and values")

// Evaluator evaluates one root module. It is not safe for concurrent use.
type Evaluator struct {
	ctx    context.Context
	root   *model.Root
	top    *Scope
	scopes map[scopeID]*Scope
	// withoutVariables treats every root variable as having no value.
	withoutVariables bool

	// shared is set for a wrapper's files.
	shared *Shared
	// defining is set while origins are traced only as far as their definitions.
	defining bool

	functions   map[string]function.Function
	decoded     map[*byte]cty.Value
	work, depth int
	keyedScopes int
	// templates counts the template files that are being rendered, one inside another.
	templates int
	err       error
	// stoppedAt is the expression that was being evaluated when err was set.
	stoppedAt hcl.Range
}

// New returns an evaluator. With withoutVariables, defaults and tfvars count
// for nothing, as when a workspace may set any variable.
func New(ctx context.Context, root *model.Root, withoutVariables bool) *Evaluator {
	e := &Evaluator{
		ctx:              ctx,
		root:             root,
		scopes:           map[scopeID]*Scope{},
		withoutVariables: withoutVariables,
		decoded:          map[*byte]cty.Value{},
	}
	e.top = &Scope{evaluator: e, Module: root.Module}
	if root.Module == nil {
		e.top.Module = &model.Module{}
	}
	return e
}

// Err returns the limit or cancellation that cut evaluation short. After one,
// no answer can be trusted.
func (e *Evaluator) Err() error {
	if errors.Is(e.err, ErrTooCostly) && e.stoppedAt.Filename != "" {
		return fmt.Errorf("%s:%d: %w", text.Line(e.stoppedAt.Filename), e.stoppedAt.Start.Line, e.err)
	}
	return e.err
}

// Root returns the root module's scope.
func (e *Evaluator) Root() *Scope { return e.top }

// Plan returns the plan, or nil for source alone.
func (e *Evaluator) Plan() *model.Plan { return e.root.Plan }

// Scope returns the scope for all instances of a module. One that has left the
// configuration is empty.
func (e *Evaluator) Scope(module addr.Module) *Scope {
	scope := e.top
	for _, name := range module.Calls() {
		child := scope.Child(name)
		if child == nil {
			child = scope.newChild(name, addr.Every, &model.Call{Module: &model.Module{}})
		}
		scope = child
	}
	return scope
}

// spend reports whether evaluation may go on after this much work.
func (e *Evaluator) spend(work int) bool {
	before := e.work
	e.work += work
	switch {
	case e.err != nil:
	case e.work > maxWork || e.depth > maxDepth:
		e.err = ErrTooCostly
	case before/cancelInterval != e.work/cancelInterval:
		e.err = context.Cause(e.ctx)
	}
	return e.err == nil
}

// noteStop records the innermost expression that has a position, once evaluation has stopped.
func (e *Evaluator) noteStop(expr model.Expr) {
	if e.err == nil || e.stoppedAt.Filename != "" {
		return
	}
	if written, ok := expr.(hcl.Expression); ok {
		e.stoppedAt = written.Range()
	}
}

// decode reads encoded JSON once, however often it is asked for.
func (e *Evaluator) decode(content model.JSON) cty.Value {
	if len(content) == 0 {
		return cty.DynamicVal
	}
	value, ok := e.decoded[&content[0]]
	if !ok {
		value = content.Decode()
		e.decoded[&content[0]] = value
	}
	return value
}

// remember computes each answer once. While one is being computed it reads as
// pending, which is how a cycle ends.
func remember[K comparable, V any](e *Evaluator, memo *map[K]V, key K, pending V, compute func() V) V {
	if known, ok := (*memo)[key]; ok {
		return known
	}
	if *memo == nil {
		*memo = map[K]V{}
	}
	(*memo)[key] = pending
	e.depth++
	if e.spend(4) {
		(*memo)[key] = compute()
	}
	e.depth--
	return (*memo)[key]
}
