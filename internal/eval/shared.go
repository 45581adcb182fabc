package eval

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/internal/parallel"
)

// Shared lets many evaluators do costly work once. A thousand units often include one file
// that decodes a document with an entry for each of them, which would otherwise take
// quadratic time. The zero value is ready, and safe for concurrent use.
type Shared struct {
	documents parallel.Memo[document, decoding]
	// results maps a costly expression to its *results.
	results sync.Map
	// sizes maps the identity of each large collection in those to its sized.
	sizes    sync.Map
	hasSizes atomic.Bool
	indexes  parallel.Memo[indexID, index]
}

const (
	// costly is the work from which a result is kept.
	costly = 2_000
	// large is the size from which a collection's size is kept.
	large = 64
	// sharedDiscount divides the charge for a shared value, which takes no memory to repeat.
	sharedDiscount = 8
	// maxResults bounds the results of one expression.
	maxResults = 16
)

type document struct{ decoder, content string }

type decoding struct {
	value cty.Value
	err   error
}

type sized struct {
	size int
	// value keeps the identity from being given to another.
	value cty.Value
}

// results are the values that an expression had for some values of its inputs.
type results struct {
	inputs []hclsyntax.Expression

	mutex sync.Mutex
	known []result
}

type result struct {
	inputs []cty.Value
	value  cty.Value
}

// sharing is Evaluator.function, with each document decoded once and not walked again.
func (e *Evaluator) sharing(name string) function.Function {
	standard := e.function(name)
	if e.shared == nil {
		return standard
	}
	switch name {
	case "yamldecode", "jsondecode", "csvdecode":
		return define(1, func(args []cty.Value) (cty.Value, error) { return e.shared.decode(name, standard, args) })
	case "try", "lookup", "merge":
		return shallowFunctions()[name]
	}
	return standard
}

func (s *Shared) decode(name string, decoder function.Function, args []cty.Value) (cty.Value, error) {
	content, isKnown := Text(args[0])
	if !isKnown || len(args) > 1 {
		return decoder.Call(args)
	}
	found := s.documents.Get(document{name, content}, func() decoding {
		value, err := decoder.Call(args)
		if err == nil {
			s.keepSizes(value)
		}
		return decoding{value, err}
	})
	return found.value, found.err
}

// shallowFunctions are those through which documents pass. cty walks the whole of each
// argument before a call, so these take theirs unevaluated.
var shallowFunctions = sync.OnceValue(func() map[string]function.Function {
	return map[string]function.Function{
		"try":    unevaluated(firstValid),
		"lookup": unevaluated(evaluating(2, lookup)),
		"merge":  unevaluated(evaluating(0, mergeObjects)),
	}
})

func unevaluated(call implementation) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: customdecode.ExpressionClosureType},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	})
}

func evaluating(required int, call implementation) implementation {
	return func(closures []cty.Value) (cty.Value, error) {
		args := make([]cty.Value, len(closures))
		for i, closure := range closures {
			value, diagnostics := customdecode.ExpressionClosureFromVal(closure).Value()
			if diagnostics.HasErrors() || len(args) < required {
				return cty.NilVal, errArgument
			}
			args[i] = value
		}
		return call(args)
	}
}

func firstValid(closures []cty.Value) (cty.Value, error) {
	for _, closure := range closures {
		value, diagnostics := customdecode.ExpressionClosureFromVal(closure).Value()
		switch {
		case diagnostics.HasErrors():
		case !value.IsKnown():
			// It may yet fail, and so have the type of a later one.
			return cty.DynamicVal, nil
		default:
			return value, nil
		}
	}
	return cty.NilVal, errArgument
}

func mergeObjects(args []cty.Value) (cty.Value, error) {
	members := map[string]cty.Value{}
	for _, arg := range args {
		if !isPresent(arg) || !arg.Type().IsObjectType() {
			return pureFunctions()["merge"].Call(args)
		}
		maps.Copy(members, arg.AsValueMap())
	}
	return cty.ObjectVal(members), nil
}

// sharedValue is writtenValue in a wrapper's file. It takes an earlier result for the same inputs.
func (env Env) sharedValue(expr hclsyntax.Expression) (cty.Value, bool) {
	e := env.scope.evaluator
	if stored, ok := e.shared.results.Load(expr); ok {
		earlier := stored.(*results)
		if value, ok := earlier.find(env.inputValues(earlier.inputs)); ok {
			return value, true
		}
	}
	before := e.work
	value, accepted := env.writtenValue(expr)
	if accepted && e.err == nil && e.work-before > costly {
		env.share(expr, value)
	}
	return value, accepted
}

func (env Env) share(expr hclsyntax.Expression, value cty.Value) {
	inputs, ok := env.inputsOf(expr)
	if !ok {
		return
	}
	shared := env.scope.evaluator.shared
	stored, _ := shared.results.LoadOrStore(expr, &results{inputs: inputs})
	if stored.(*results).add(result{env.inputValues(inputs), value}) {
		shared.keepSizes(value)
	}
}

// inputsOf lists what decides an expression's value: its references, and its calls of the
// wrapper's functions. It fails if a call cannot be made apart from the loop around it.
func (env Env) inputsOf(expr hclsyntax.Expression) (inputs []hclsyntax.Expression, ok bool) {
	free := map[hcl.Range]bool{}
	for _, traversal := range expr.Variables() {
		free[traversal.SourceRange()] = true
	}
	isBound := func(traversal hcl.Traversal) bool { return !free[traversal.SourceRange()] }
	ok = true
	// A call's result stands for all that is inside it.
	var lastCall hcl.Range
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if lastCall.Overlaps(node.Range()) {
			return nil
		}
		if reference, isReference := node.(*hclsyntax.ScopeTraversalExpr); isReference && !isBound(reference.Traversal) {
			inputs = append(inputs, reference)
		}
		if call, isCall := node.(*hclsyntax.FunctionCallExpr); isCall && env.wrapperFunction(call.Name) != nil {
			ok = ok && !slices.ContainsFunc(call.Variables(), isBound)
			inputs = append(inputs, call)
			lastCall = call.Range()
		}
		return nil
	})
	return inputs, ok
}

// inputValues gives cty.NilVal for an input that fails.
func (env Env) inputValues(inputs []hclsyntax.Expression) []cty.Value {
	values := make([]cty.Value, len(inputs))
	for i, input := range inputs {
		if value, accepted := env.writtenValue(input); accepted {
			values[i] = value
		}
	}
	return values
}

func (r *results) find(inputs []cty.Value) (cty.Value, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, known := range r.known {
		if slices.EqualFunc(known.inputs, inputs, isSame) {
			return known.value, true
		}
	}
	return cty.NilVal, false
}

func (r *results) add(found result) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.known) == maxResults {
		return false
	}
	r.known = append(r.known, found)
	return true
}

// isSame compares values without entering the collections that they share.
func isSame(a, b cty.Value) bool {
	if a.Type() == cty.NilType || b.Type() == cty.NilType {
		return a.Type() == cty.NilType && b.Type() == cty.NilType
	}
	if !isCollection(a) || !isCollection(b) {
		return isCollection(a) == isCollection(b) && a.RawEquals(b)
	}
	isSameKind := a.Type().IsCollectionType() == b.Type().IsCollectionType()
	if id := identityOf(a); id.place != 0 && id == identityOf(b) && isSameKind {
		return true
	}
	if !a.Type().IsObjectType() || !b.Type().IsObjectType() || a.LengthInt() != b.LengthInt() {
		return a.RawEquals(b)
	}
	for name := range a.Type().AttributeTypes() {
		if !b.Type().HasAttribute(name) || !isSame(a.GetAttr(name), b.GetAttr(name)) {
			return false
		}
	}
	return true
}

// collectionID tells a collection from all others in memory. It is zero for a set.
type collectionID struct {
	place  uintptr
	length int
}

// identityOf looks inside the value, since cty has no way to ask whether two values are one.
func identityOf(collection cty.Value) collectionID {
	elements := reflect.ValueOf(collection).FieldByName("v").Elem()
	if elements.Kind() != reflect.Map && elements.Kind() != reflect.Slice {
		return collectionID{}
	}
	return collectionID{elements.Pointer(), elements.Len()}
}

// keepSizes measures a value once, and returns its size.
func (s *Shared) keepSizes(value cty.Value) int {
	if !isCollection(value) {
		return size(value, maxWork)
	}
	if known, ok := s.sizeOf(value); ok {
		return known
	}
	total := 1
	for _, element := range value.Elements() {
		total = min(total+1+s.keepSizes(element), maxWork*sharedDiscount)
	}
	if id := identityOf(value); total >= large && id.place != 0 {
		s.sizes.Store(id, sized{total, value})
		s.hasSizes.Store(true)
	}
	return total
}

func (s *Shared) sizeOf(collection cty.Value) (int, bool) {
	if s == nil || !s.hasSizes.Load() {
		return 0, false
	}
	known, ok := s.sizes.Load(identityOf(collection))
	if !ok {
		return 0, false
	}
	return known.(sized).size, true
}
