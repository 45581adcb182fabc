package eval

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// call sees through the functions that only choose, rearrange, encode or read.
func (env Env) call(expr *hclsyntax.FunctionCallExpr, path addr.Path) []Origin {
	args := listOf(expr.Args)
	name := functionName(expr.Name)
	if expr.ExpandFinal {
		return env.expandedCall(expr, path)
	}
	// The content of a file has the file for its origin, whoever reads it.
	if name != "file" || env.scope.evaluator.defining {
		if result := env.wrapperCall(expr); result != nil {
			return env.Origins(result, path)
		}
	}
	if len(args) == 0 {
		return env.computed(expr, args, path)
	}
	switch name {
	case "try":
		return env.firstUsable(args, path, func(cty.Value) bool { return false })
	case "coalesce", "coalescelist":
		return env.firstUsable(args, path, Blank)
	case "sensitive", "nonsensitive", "ephemeralasnull", "tostring", "tolist", "tomap":
		return env.Origins(args[0], path)
	case "convert":
		return env.converted(expr, path)
	case "one":
		return env.Origins(args[0], path.Under(addr.Every))
	case "lookup":
		return env.lookedUp(args, path)
	case "merge":
		return env.merged(args, path)
	case "element", "concat", "reverse", "slice", "values", "zipmap":
		return env.rearranged(expr, path)
	case "toset", "flatten", "distinct", "compact", "sort", "setunion":
		return env.anyElement(expr, path)
	case "jsondecode", "yamldecode", "provider::kubernetes::manifest_decode":
		return env.decoded(expr, path)
	case "jsonencode", "yamlencode":
		if step, rest := path.Head(); step == Decoded {
			return env.Origins(args[0], rest)
		}
	case "base64decode", "base64encode", "base64gunzip", "base64gzip", "textdecodebase64", "textencodebase64",
		"chomp", "trim", "trimprefix", "trimspace", "trimsuffix", "replace":
		return env.edited(expr, path)
	case "file", "filebase64":
		return env.fileContent(expr, path)
	case "templatestring":
		if len(env.Origins(args[1:], nil)) == 0 {
			return env.edited(expr, path)
		}
	case "templatefile":
		return env.templateOrigins(expr, path)
	}
	return env.computed(expr, args, path)
}

// expandedCall handles merge(list...) and concat(list...), whose arguments are the list's elements.
func (env Env) expandedCall(expr *hclsyntax.FunctionCallExpr, path addr.Path) []Origin {
	name := functionName(expr.Name)
	if len(expr.Args) != 1 || (name != "merge" && name != "concat") {
		return env.computed(expr, listOf(expr.Args), path)
	}
	list := env.Value(expr.Args[0])
	if !isSequence(list) || list.LengthInt() > maxKeys || list.Type().IsSetType() {
		if name == "concat" {
			_, rest := elementPath(path)
			path = rest.Under(addr.Every)
		}
		return oneOf(env.Origins(expr.Args[0], path.Under(addr.Every)), "")
	}
	spelt := *expr
	spelt.ExpandFinal = false
	spelt.Args = nil
	for i := range list.LengthInt() {
		index := &hclsyntax.LiteralValueExpr{Val: cty.NumberIntVal(int64(i))}
		spelt.Args = append(spelt.Args, &hclsyntax.IndexExpr{Collection: expr.Args[0], Key: index})
	}
	return env.call(&spelt, path)
}

// firstUsable follows try and coalesce up to the first argument that is sure
// to be taken. They pass over one that fails, or whose value is skipped.
func (env Env) firstUsable(args model.List, path addr.Path, skipped func(cty.Value) bool) []Origin {
	var origins []Origin
	undecided := false
	variable := ""
	for _, arg := range args {
		value, accepted := env.attempt(arg)
		all := env.Origins(arg, nil)
		if !accepted || skipped(value) || (!value.IsKnown() && len(all) == 0) {
			continue
		}
		found := env.Origins(arg, path)
		if undecided {
			found = maybe(found, variable)
		}
		origins = append(origins, found...)
		// An attribute of a resource that exists is taken to be there, and to be set.
		doubtful := func(o Origin) bool { return !o.isAttribute() || o.Maybe }
		if value.IsKnown() || !slices.ContainsFunc(all, doubtful) {
			return origins
		}
		undecided = true
		variable = env.unsetVariable(arg)
	}
	if len(origins) == 0 && !undecided {
		return opaque(path)
	}
	return origins
}

func (env Env) lookedUp(args model.List, path addr.Path) []Origin {
	if len(args) < 2 {
		return opaque(path)
	}
	origins := env.element(args[0], args[1], path)
	if len(args) == 2 {
		return origins
	}
	key := StepOf(env.Value(args[1]))
	members := env.Origins(args[0], addr.Path{key})
	mayLack := func(o Origin) bool { return o.Maybe || (o.Whole && !o.isAttribute()) }
	switch {
	case len(members) == 0:
		return env.Origins(args[2], path)
	case key == addr.Every || slices.ContainsFunc(members, mayLack):
		return slices.Concat(origins, maybe(env.Origins(args[2], path), env.unsetVariable(args[0], args[1])))
	}
	return origins
}

// merged follows merge from its last argument, which wins.
func (env Env) merged(args model.List, path addr.Path) []Origin {
	key, _ := path.Head()
	var origins []Origin
	overridable := false
	for _, arg := range slices.Backward(args) {
		found := env.Origins(arg, path)
		if overridable {
			found = maybe(found, "")
		}
		origins = append(origins, found...)
		if key == addr.Every {
			continue
		}
		members := env.Origins(arg, addr.Path{key})
		value := env.Value(arg)
		hasKey := isCollection(value) && len(Select(value, addr.Path{key})) > 0
		mayLack := func(o Origin) bool { return o.Whole || o.Maybe }
		if hasKey || (len(members) > 0 && !slices.ContainsFunc(members, mayLack)) {
			break
		}
		overridable = overridable || len(members) > 0
	}
	return origins
}

// rearranged finds which elements a function puts at the path, by calling it on
// collections of the same shape whose elements say where they came from.
func (env Env) rearranged(expr *hclsyntax.FunctionCallExpr, path addr.Path) []Origin {
	type place struct {
		arg model.Expr
		key addr.Step
	}
	var places []place
	labelled := *expr
	labelled.Args = slices.Clone(expr.Args)
	for i, arg := range expr.Args {
		if !movesElements(expr, i) {
			continue
		}
		collection := env.Value(arg)
		if !isCollection(collection) || collection.LengthInt() > maxKeys {
			return env.anyElement(expr, path)
		}
		labelled.Args[i] = &hclsyntax.LiteralValueExpr{Val: withElements(collection, func(key cty.Value) cty.Value {
			places = append(places, place{arg, StepOf(key)})
			return cty.StringVal(strconv.Itoa(len(places) - 1))
		})}
	}
	result := env.Value(&labelled)
	if !result.IsWhollyKnown() {
		return env.anyElement(expr, path)
	}
	inResult, rest := resultPath(expr, path)
	var origins []Origin
	for _, label := range Select(result, inResult) {
		at, _ := StepOf(label).Index()
		origins = append(origins, env.Origins(places[at].arg, rest.Under(places[at].key))...)
	}
	return origins
}

// movesElements reports whether the elements of a call's result come from this argument.
func movesElements(expr *hclsyntax.FunctionCallExpr, argument int) bool {
	switch functionName(expr.Name) {
	case "concat", "setunion":
		return true
	case "zipmap":
		return argument == 1
	}
	return argument == 0
}

// resultPath splits a path into a call's result into the steps that select an
// element, and the path into that element.
func resultPath(expr *hclsyntax.FunctionCallExpr, path addr.Path) (inResult, rest addr.Path) {
	step, rest := path.Head()
	index, inner := elementPath(path)
	switch name := functionName(expr.Name); {
	case name == "element":
		return nil, path
	case name != "zipmap" && index < 0:
		return addr.Path{addr.Every}, inner
	}
	return addr.Path{step}, rest
}

// withElements returns a collection with the same keys and new elements.
func withElements(collection cty.Value, element func(key cty.Value) cty.Value) cty.Value {
	var elements []cty.Value
	members := map[string]cty.Value{}
	for key := range collection.Elements() {
		if isSequence(collection) {
			elements = append(elements, element(key))
		} else {
			members[key.AsString()] = element(key)
		}
	}
	if isSequence(collection) {
		return cty.TupleVal(elements)
	}
	return cty.ObjectVal(members)
}

// anyElement handles a function that keeps some of its arguments' elements, in
// places that are not known.
func (env Env) anyElement(expr *hclsyntax.FunctionCallExpr, path addr.Path) []Origin {
	inResult, rest := resultPath(expr, path)
	// In a set, an element is its own key.
	if functionName(expr.Name) == "toset" && len(path) == 1 {
		inResult = addr.Path{path[0]}
		rest = nil
	}
	var origins []Origin
	for i, arg := range expr.Args {
		if movesElements(expr, i) {
			origins = append(origins, env.Origins(arg, rest.Under(addr.Every))...)
		}
	}
	if len(inResult) > 0 && inResult[0] == addr.Every {
		return origins
	}
	// A known result rules out the elements that are known to differ from it.
	if parts := Select(env.Value(expr), path); len(parts) == 1 && parts[0].IsKnown() {
		origins = slices.DeleteFunc(origins, func(o Origin) bool { return o.Value.IsKnown() && !o.Value.RawEquals(parts[0]) })
		return yielding(parts[0], nil, origins)
	}
	return oneOf(origins, env.unsetVariable(listOf(expr.Args)...))
}

// decoded follows a path into a document. Where the same configuration encodes
// that document, the path leads back to the part that was put in.
func (env Env) decoded(expr *hclsyntax.FunctionCallExpr, path addr.Path) []Origin {
	origins := env.Origins(expr.Args[0], path.Under(Decoded))
	if value := env.Value(expr); value.IsKnown() {
		return yielding(value, path, origins)
	}
	return origins
}

// edited handles a function that returns the text of its first argument in
// another form. A document in that text keeps its structure.
func (env Env) edited(expr *hclsyntax.FunctionCallExpr, path addr.Path) []Origin {
	if step, _ := path.Head(); step != Decoded {
		path = nil
	}
	origins := env.Origins(expr.Args[0], path)
	edits := marked(env.Origins(listOf(expr.Args[1:]), nil), func(o *Origin) {
		o.Ingredient = true
		o.Loose = len(path) > 0
		o.Whole = len(path) > 0
	})
	if len(path) > 0 && len(expr.Args) == 1 {
		return origins
	}
	inputs := slices.Concat(origins, edits)
	return yielding(env.result(expr, inputs), path, inputs)
}

// fileContent returns the file that a function reads, and the resources that name it.
func (env Env) fileContent(expr *hclsyntax.FunctionCallExpr, path addr.Path) []Origin {
	naming := env.Origins(expr.Args[0], nil)
	var origins []Origin
	for _, name := range env.Sketches(expr.Args[0]) {
		origins = append(origins, Origin{Kind: File, Name: name, Attribute: path, Whole: true})
	}
	origins = chosenLike(naming, origins)
	for _, origin := range naming {
		if origin.Kind == Resource || origin.Kind == Module {
			origin.Whole = true
			origins = append(origins, origin)
		}
	}
	return yielding(env.Value(expr), path, origins)
}
