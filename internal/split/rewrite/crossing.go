package rewrite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/text"
)

// crossing is a value that the old half of a module outputs and its new half reads.
// From a child module it goes out through each caller's outputs, and comes back in
// through their inputs.
type crossing struct {
	module *graph.Module
	// expression gives the value in the old half, and name is the output's name unless it is taken.
	expression, name string
	sensitivity      graph.Sensitivity
	shape            shape
	// mayBeInState is set when something other than a provider block reads the value. Only
	// there can a needless sensitive mark plan an update.
	mayBeInState bool
	mayBeNull    bool
	// readers are each given the expression that has the value in the new half.
	readers []func(expression string)
}

// crossings has one crossing for each expression of a module.
type crossings []*crossing

func (all *crossings) add(c *crossing) {
	for _, known := range *all {
		if known.module == c.module && known.expression == c.expression {
			known.mayBeInState = known.mayBeInState || c.mayBeInState
			known.mayBeNull = known.mayBeNull || c.mayBeNull
			if known.shape.isSingle() {
				known.shape = c.shape
			}
			known.readers = append(known.readers, c.readers...)
			return
		}
	}
	*all = append(*all, c)
}

// addedNames holds the outputs, variables and locals that one module was given, as in var.endpoint.
type addedNames map[string]bool

func (added addedNames) isTaken(m *graph.Module, name string) bool {
	return added[name] || m.Node(name) != nil
}

// claimVariable returns a name for a new variable.
func (added addedNames) claimVariable(m *graph.Module, wanted string) string {
	name := hcledit.Unique(wanted, func(name string) bool {
		isReserved := slices.Contains([]string{"source", "version", "providers", "count", "locals", "lifecycle"}, name)
		return isReserved || added.isTaken(m, "var."+name)
	})
	added["var."+name] = true
	return name
}

// claimLocal returns a name for a new local.
func (added addedNames) claimLocal(m *graph.Module, wanted string) string {
	name := hcledit.Unique(wanted, func(name string) bool { return added.isTaken(m, "local."+name) })
	added["local."+name] = true
	return name
}

// Secret is an output that the new root reads, and that is or may be sensitive.
type Secret struct {
	Output, Expression string
	IsCertain          bool
}

func (w *writer) writeCrossings() error {
	var all crossings
	for _, r := range w.Crossings() {
		if catalog.BuiltinMigration().WritesFile(r.Target.Resource) && r.Attribute() == "filename" {
			return fmt.Errorf("%s: %s reads the file that %s writes, and a run of the new root would not have it; "+
				"use the file's content instead", r.From.Position(), text.Span(r.From.Address()), text.Span(r.Target.Address()))
		}
		if constant, holder := r.Constant(); constant != "" && !w.isInPrivateFile(holder) {
			w.edit(half{r.From.Module, graph.New}, r.File).Replace(r.Range(), hcledit.Quote(constant))
			continue
		}
		all.add(w.crossingOf(r))
	}
	// A module comes after its caller, so this order finishes each before its caller.
	for _, m := range slices.Backward(slices.Collect(w.Root.All())) {
		names := addedNames{}
		if m.Call == nil {
			names = w.rootNames
		}
		for _, c := range all {
			if c.module == m && m.Call != nil {
				all.add(w.passThroughCall(c, names))
			} else if c.module == m {
				w.publish(c, names)
			}
		}
	}
	return nil
}

// crossingOf takes the least that the reference needs, and keeps the instance key in
// the new root, where it fails or succeeds exactly as it did before:
//
//	aws_iam_role.team[each.key].arn
//	output: { for key, instance in aws_iam_role.team : key => instance.arn }
//	read as: OUTPUT[each.key]
func (w *writer) crossingOf(r *graph.Reference) *crossing {
	selected := *r
	selected.Path = exportedPath(r)
	steps := string(hclwrite.TokensForTraversal(selected.Path).Bytes())
	c := &crossing{
		module:       r.From.Module,
		expression:   r.Subject() + steps,
		name:         outputName(&selected),
		sensitivity:  w.Sensitivity(&selected),
		mayBeInState: r.From.Kind != graph.Provider,
	}
	editor := w.edit(half{c.module, graph.New}, r.File)
	replaced := r.SubjectRange
	// read turns the output into what the reference gave.
	read := "%s"
	isSwitched := r.Target.Switch() != ""
	switch {
	case r.Target.Kind == graph.Local:
		c.mayBeNull = r.Target.MayBeNull()
	case len(selected.Path) == 0 && isSwitched:
		c.expression += "[*]"
		c.shape = shape{isObject: true}.within(r.Target)
		read = "one(%s)"
	case len(selected.Path) == 0:
		c.shape = shape{isObject: true}.within(r.Target)
	case r.Splat != nil:
		c.expression = r.Subject() + "[*]" + steps
		c.shape = shape{collections: []collection{list}}
		replaced = r.Splat.Range()
	case isSwitched:
		c.expression = forEachInstance(r.Target, steps, len(selected.Path) > 1)
		replaced = hcl.RangeBetween(replaced, selected.Path.SourceRange())
		read = "%s[0]"
	case r.Keyed:
		c.expression = forEachInstance(r.Target, steps, len(selected.Path) > 1)
		editor.Replace(selected.Path.SourceRange(), "")
	case len(selected.Path) > 1 && (r.MayBeSkipped() || r.From.MayBeAbsent()):
		// An output is evaluated even where the reference would not have been.
		replaced = hcl.RangeBetween(replaced, selected.Path.SourceRange())
		c.expression = "try(" + c.expression + ", null)"
		// A condition in the root skips a missing output too, and a null host would mean localhost.
		c.mayBeNull = r.Argument() != "host" || c.module.Call != nil
	default:
		replaced = hcl.RangeBetween(replaced, selected.Path.SourceRange())
		c.mayBeNull = mayBeNull(r, c)
	}
	// rest is what remains of the reference as it is written.
	rest := editor.Text(hcl.Range{Start: replaced.End, End: r.Range().End})
	if r.Keyed && len(selected.Path) > 0 {
		rest = editor.Text(hcl.Range{Start: replaced.End, End: selected.Path.SourceRange().Start}) +
			editor.Text(hcl.Range{Start: selected.Path.SourceRange().End, End: r.Range().End})
	}
	c.readers = append(c.readers, func(expression string) {
		expression = fmt.Sprintf(read, expression)
		set := ""
		if w.link.losesSets() {
			set = asSet(r, expression+rest)
		}
		if set != "" {
			editor.Replace(r.Range(), set)
		} else {
			editor.Replace(replaced, expression)
		}
	})
	return c
}

// asSet returns what makes a set again of a value that arrives as a list, or "" if it was none.
func asSet(r *graph.Reference, value string) string {
	isWholeObject := len(r.Path) == 0 && r.Target.Kind != graph.Local
	switch {
	case r.IsSet():
		return "toset(" + value + ")"
	case r.Splat == nil && !isWholeObject && r.FeedsForEach():
		// Only a map or a set can have stood here, and toset fails on a map.
		return fmt.Sprintf("try(toset(%s), %[1]s)", value)
	}
	return ""
}

// exportedPath stops at the first attribute inside try, where a later step must still be able to fail.
func exportedPath(r *graph.Reference) hcl.Traversal {
	switch {
	case r.Target.Kind == graph.Local:
		return nil
	case len(r.Path) > 1 && r.Splat == nil && r.CatchesErrors():
		return r.Path[:1]
	}
	return r.Path
}

// mayBeNull is false for an endpoint, so that a missing one is an error and not a connection to localhost.
func mayBeNull(r *graph.Reference, c *crossing) bool {
	if r.TestsForNull() {
		return true
	}
	if catalog.BuiltinMigration().NeverNull.Match(r.Attribute()) || r.Argument() == "host" {
		return false
	}
	return r.Target.Kind == graph.Call || (c.mayBeInState && c.sensitivity != graph.Sensitive)
}

// forEachInstance returns an expression that takes the steps into each of a node's instances.
func forEachInstance(n *graph.Node, steps string, mayFail bool) string {
	each := "instance" + steps
	if mayFail {
		each = "try(" + each + ", null)"
	}
	switch {
	case n.Switch() != "" && mayFail:
		return fmt.Sprintf("[for instance in %s[*] : %s]", n.Name, each)
	case n.Has("count") && mayFail:
		return fmt.Sprintf("[for instance in %s : %s]", n.Name, each)
	case n.Has("count") || n.Switch() != "":
		return n.Name + "[*]" + steps
	case n.Has("for_each"):
		return fmt.Sprintf("{ for key, instance in %s : key => %s }", n.Name, each)
	}
	return n.Name + steps
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// outputName turns aws_iam_role.web.arn into iam_role_web_arn.
func outputName(r *graph.Reference) string {
	var words []string
	if r.Target.Kind == graph.Managed {
		words = strings.Split(r.Target.Resource.Type, "_")[1:]
	}
	if !slices.Contains([]string{"this", "main", "default"}, r.Target.Label()) || len(words) == 0 {
		words = append(words, r.Target.Label())
	}
	for _, step := range addr.PathOf(r.Path) {
		if step != "0" {
			words = append(words, string(step))
		}
	}
	return joinWords(words...)
}

// joinWords makes a valid name of the parts, with no word twice.
func joinWords(parts ...string) string {
	var words []string
	for _, word := range notInName.Split(strings.Join(parts, "_"), -1) {
		if word != "" && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	name := strings.Join(words, "_")
	if !hclsyntax.ValidIdentifier(name) {
		return "value_" + name
	}
	return name
}

// output returns the name of an output that has the value, adding one if need be.
func (w *writer) output(c *crossing, isSensitive bool, names addedNames) string {
	for _, n := range c.module.Nodes {
		if !c.isOutputBy(n) || !n.On(graph.Old) {
			continue
		}
		isMarked := n.ConstantArgument("sensitive") == "true"
		// A child module's output passes on a mark that it does not declare.
		keepsMark := isMarked == isSensitive || (!isMarked && c.module.Call != nil)
		if keepsMark && !n.Has("ephemeral") {
			return n.Label()
		}
	}
	name := hcledit.Unique(c.name, func(name string) bool { return names.isTaken(c.module, "output."+name) })
	block := fmt.Sprintf("output %q {\nvalue = %s\n", name, c.expression)
	if isSensitive {
		block += "sensitive = true\n"
	}
	if !names["outputs"] {
		names["outputs"] = true
		block = "# The workloads root reads the outputs below.\n\n" + block
	}
	names["output."+name] = true
	w.appendTo(half{c.module, graph.Old}, block+"}", "outputs.tf", "output.tf")
	return name
}

// passThroughCall gives a child module's halves an output and a variable, and returns what its caller must pass on.
func (w *writer) passThroughCall(c *crossing, names addedNames) *crossing {
	m := c.module
	call := c.module.Call
	output := w.output(c, c.sensitivity == graph.Sensitive && c.shape.isSingle(), names)
	variable := names.claimVariable(m, c.name)
	description := hcledit.Quote("From the cluster's state: " + c.expression)
	w.appendTo(half{m, graph.New}, fmt.Sprintf("variable %q {\ndescription = %s\ntype = any\n}", variable, description),
		"variables.tf", "vars.tf")
	for _, read := range c.readers {
		read("var." + variable)
	}

	key := ""
	switch {
	case call.Has("count"):
		key = "[count.index]"
	case call.Has("for_each"):
		key = "[each.key]"
	case call.Switch() != "":
		key = "[0]"
	}
	setInput := func(expression string) {
		editor := w.edit(half{call.Module, graph.New}, call.Declarations[0].File)
		editor.Add(call.Block(), variable+" = "+expression+key)
	}
	return &crossing{
		module:       call.Module,
		expression:   forEachInstance(call, "."+output, false),
		name:         joinWords(call.Label(), output),
		sensitivity:  c.sensitivity,
		shape:        c.shape.within(call),
		mayBeInState: c.mayBeInState,
		mayBeNull:    c.mayBeNull && key == "",
		readers:      []func(string){setInput},
	}
}

// publish gives the old root an output, and has the new root read it with the marks that it had.
func (w *writer) publish(c *crossing, names addedNames) {
	if c.sensitivity == graph.Uncertain && c.hasPlainOutput() {
		c.sensitivity = graph.Plain
	}
	isCertain := c.sensitivity == graph.Sensitive
	if c.sensitivity == graph.Uncertain && !c.mayBeInState {
		c.sensitivity = graph.Sensitive
	}
	isSensitive := c.sensitivity != graph.Plain
	name := w.output(c, isSensitive, names)
	w.Outputs = append(w.Outputs, name)
	if isSensitive {
		w.Secrets = append(w.Secrets, Secret{Output: name, Expression: c.expression, IsCertain: isCertain})
	}
	arrived := w.link.read(name, isSensitive, c.mayBeNull)
	value := arrived.plain
	switch c.sensitivity {
	case graph.Sensitive:
		value = c.shape.each(value, func(element string) string { return arrived.mark(element, "") })
	case graph.Uncertain:
		value = w.restoreMarks(c, name, arrived, names)
	case graph.Plain:
	}
	for _, read := range c.readers {
		read(value)
	}
}

// hasPlainOutput reports whether the root already outputs the value with no
// sensitive argument, which Terraform allows only for a value with no mark.
func (c *crossing) hasPlainOutput() bool {
	return slices.ContainsFunc(c.module.Nodes, func(n *graph.Node) bool { return c.isOutputBy(n) && !n.Has("sensitive") })
}

// isOutputBy reports whether a node is an output with the crossing's expression.
func (c *crossing) isOutputBy(n *graph.Node) bool {
	value, file := n.Argument("value")
	return n.Kind == graph.Output && value != nil && file.Text(value.Expr.Range()) == c.expression
}
