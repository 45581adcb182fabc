package graph

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// Lift is the move of a remote module's workloads into the module that calls it,
// by the catalogue's recipe. From there they leave like any other workload.
type Lift struct {
	// Caller holds the call, and Call is the call's name.
	Caller addr.Module
	Call   string
	// Objects maps each workload's address in the caller before the lift to the one after it.
	Objects map[string]string
	// Note is the catalogue's advice for the README.
	Note string
	// dir is the caller's folder. Every call of that folder has the lift.
	dir string
	// oldRootLocals names the locals that only the old root can compute.
	oldRootLocals []string
}

func (g *Graph) isLifted(address string) bool {
	return slices.ContainsFunc(g.Lifts, func(lift Lift) bool {
		return strings.HasPrefix(address, string(lift.Caller.Child(lift.Call))+".")
	})
}

func (g *Graph) markLifted(l Lift) {
	for m := range g.Root.All() {
		if m.Dir != l.dir {
			continue
		}
		l.Caller = m.Path
		g.Lifts = append(g.Lifts, l)
		for _, address := range l.Objects {
			m.Node(address).visitWithCalls(func(n *Node) { n.workload = true })
		}
		for _, name := range l.oldRootLocals {
			local := m.Node("local." + name)
			local.OldRootOnly = true
			// The recipes make these from the ARNs of roles, which are not sensitive.
			g.sensitivities[local] = Plain
		}
	}
}

// lifter writes one lift. Its exported methods are what the recipe's templates can use.
type lifter struct {
	call    *Node
	recipe  *catalog.Replacement
	lift    Lift
	editors hcledit.Editors
	// nonEmpty names the inputs that the current workload's condition requires to have items.
	nonEmpty []string
}

// lift records the edits to the files of the call's module.
func lift(call *Node, rewritten tree.Changes) (Lift, error) {
	m := call.Module
	config := call.Child.scope.Call
	inputs := slices.Collect(maps.Keys(config.Body()))
	recipe := catalog.BuiltinMigration().Replacement(m.graph.options.Catalog, config.Source, config.Version, inputs)
	if cause := whyNotLifted(call, recipe); cause != "" {
		return Lift{}, fmt.Errorf("%s: %s holds a cluster and workloads, is not in this repository, and %s. "+
			"Call a copy of it from the repository and run split again, or use --method import and move the code by hand",
			call.Position(), text.Span(call.Address()), cause)
	}
	l := &lifter{call: call, recipe: recipe, editors: hcledit.Editors{}}
	l.lift = Lift{Call: call.Label(), Objects: map[string]string{}, Note: recipe.Note, dir: m.Dir}
	blocks, err := l.blocks()
	if err != nil {
		return Lift{}, err
	}
	l.switchOff(l.editors.Of(call.Declarations[0].File))
	l.replaceOutputs()
	for _, editor := range l.editors {
		rewritten.Write(editor.Name, editor.Bytes())
	}
	added := path.Join(m.Dir, recipe.File)
	for slices.ContainsFunc(m.Files, func(f *hcledit.File) bool { return f.Name == added }) {
		added = path.Join(m.Dir, call.Label()+"_"+path.Base(added))
	}
	rewritten.Write(added, hcledit.Format(blocks))
	return l.lift, nil
}

func whyNotLifted(call *Node, recipe *catalog.Replacement) string {
	switch {
	case recipe == nil:
		return "plangate knows no way to take them out of it"
	case len(call.Declarations) > 1 || (call.Repeats() && call.presence() == ""):
		return "its call has an override, or may have several instances"
	case recipe.Unless.Match(call.Declarations[0].File.Text(call.Block().Range())):
		return "its inputs make the workload depend on values that it does not output"
	}
	return ""
}

// presence returns the condition on which a call has its one instance, from enabled or from a count of the
// form CONDITION ? 1 : 0. It is empty for any other call.
func (n *Node) presence() string {
	count, file := n.Argument("count")
	if count == nil {
		return n.Switch()
	}
	choice, isChoice := count.Expr.(*hclsyntax.ConditionalExpr)
	usesIndex := strings.Contains(file.Text(n.Block().Range()), "count.index")
	if !isChoice || usesIndex || file.Text(choice.TrueResult.Range())+file.Text(choice.FalseResult.Range()) != "10" {
		return ""
	}
	return file.Text(choice.Condition.Range())
}

// replaceOutputs points what reads a workload through one of the module's outputs at the lifted block.
func (l *lifter) replaceOutputs() {
	for _, n := range l.call.Module.Nodes {
		for _, r := range n.References {
			workload := l.recipe.WorkloadOutputs[r.Attribute()]
			if r.Target != l.call || !l.Lifted(workload) {
				continue
			}
			resourceType, name, _ := strings.Cut(workload, ".")
			lifted := resourceType + "." + l.Name(name)
			output := hcl.RangeBetween(r.SubjectRange, r.Path[0].SourceRange())
			switch isWholeOutput := n.Kind == Output && n.Value().Range() == output; {
			case isWholeOutput:
				lifted += "[*]"
			case !r.OrderOnly():
				// Without the brackets, a step that follows would apply to each instance.
				lifted = "(" + lifted + "[*])"
			}
			l.editors.Of(r.File).Replace(output, lifted)
		}
	}
}

func (l *lifter) blocks() (string, error) {
	var locals, resources strings.Builder
	for _, workload := range l.recipe.Workloads {
		l.nonEmpty = nil
		condition, err := l.condition(workload.When)
		if err != nil {
			return "", err
		}
		if condition == "false" {
			continue
		}
		body, err := l.expand(workload.Body)
		if err != nil {
			return "", err
		}
		resourceType, name, _ := strings.Cut(workload.Address, ".")
		from := l.addressInCall(workload.Address)
		to := resourceType + "." + l.Name(name)
		if condition == "true" {
			from += "[0]"
		} else {
			body = "count = " + condition + " ? 1 : 0\n\n" + body
		}
		l.lift.Objects[from] = to
		fmt.Fprintf(&resources, "\nresource %q %q {\n%s%s}\n", resourceType, l.Name(name), l.provider(), body)
	}
	for _, local := range l.recipe.Locals {
		value, err := l.expand(local.Value)
		if err != nil {
			return "", err
		}
		if value == "" {
			continue
		}
		value = l.whilePresent(local, value)
		fmt.Fprintf(&locals, "\nlocals {\n# %s\n%s = %s\n}\n", local.Comment, l.Name(local.Name), value)
		if local.Stays {
			l.lift.oldRootLocals = append(l.lift.oldRootLocals, l.Name(local.Name))
		}
	}
	return locals.String() + resources.String(), nil
}

func (l *lifter) addressInCall(address string) string {
	if l.call.Has("count") {
		return l.call.Name + "[0]." + address
	}
	return l.call.Name + "." + address
}

// whilePresent keeps a local from being evaluated where the call has no instance, as its inputs were not.
func (l *lifter) whilePresent(local catalog.ReplacementLocal, value string) string {
	value = strings.TrimSpace(value)
	switch presence := l.call.presence(); {
	case presence == "":
		return value
	case local.Stays:
		return fmt.Sprintf("flatten([for %s in %s[*] : %s])", l.Module(), l.call.Name, value)
	default:
		return fmt.Sprintf("%s ? %s : null", asTerm(presence), value)
	}
}

// asTerm puts brackets around a condition that && would break apart.
func asTerm(condition string) string {
	if strings.ContainsAny(condition, "?|") {
		return "(" + condition + ")"
	}
	return condition
}

// provider names the configuration that the call passes, unless that is the default one.
func (l *lifter) provider() string {
	outer, isPassed := l.call.Child.scope.Call.Passed[addr.ProviderRef{Name: "kubernetes"}]
	if !isPassed || outer.String() == "kubernetes" {
		return ""
	}
	return "provider = " + outer.String() + "\n\n"
}

// condition joins terms with &&, and leaves out those that are constant.
func (l *lifter) condition(templates []string) (string, error) {
	var terms []string
	if presence := l.call.presence(); presence != "" {
		terms = append(terms, asTerm(presence))
	}
	for _, source := range templates {
		term, err := l.expand(source)
		if err != nil {
			return "", err
		}
		switch term {
		case "true", `"true"`:
		case "false", `"false"`:
			return "false", nil
		default:
			terms = append(terms, asTerm(term))
		}
	}
	return cmp.Or(strings.Join(terms, " && "), "true"), nil
}

// switchOff turns the workloads off in the call, and removes the inputs that only they read.
func (l *lifter) switchOff(editor *hcledit.Editor) {
	for _, name := range slices.Sorted(maps.Keys(l.recipe.Switches)) {
		if l.Input(name) != l.recipe.Switches[name] {
			editor.Set(l.call.Block(), name, l.recipe.Switches[name])
		}
	}
	editor.Filter(l.call.Block(), func(item hclsyntax.Node) bool {
		attribute, ok := item.(*hclsyntax.Attribute)
		isTaken := ok && slices.Contains(l.recipe.Takes, attribute.Name)
		return !isTaken
	})
}

func (l *lifter) expand(source string) (string, error) {
	// The usual braces are part of the user names in aws-auth.
	parsed, err := template.New("").Delims("<%", "%>").Parse(source)
	if err != nil {
		return "", err
	}
	var expanded strings.Builder
	err = parsed.Execute(&expanded, l)
	if strings.TrimSpace(expanded.String()) == "" {
		return "", err
	}
	return expanded.String(), err
}

// Input returns the expression that the call gives an input, or else the module's default.
func (l *lifter) Input(name string) string {
	if attribute, file := l.call.Argument(name); attribute != nil {
		return file.Text(attribute.Expr.Range())
	}
	return cmp.Or(l.recipe.Defaults[name], "[]")
}

// List returns an input as a variable of type list(any) would have it, with one type for all the elements.
func (l *lifter) List(name string) string {
	if !l.Sets(name) {
		return "[]"
	}
	return "tolist(" + l.Input(name) + ")"
}

// HasItems returns the condition that an input, which the recipe keeps in a local of the same name, is not empty.
func (l *lifter) HasItems(name string) string {
	if !l.Sets(name) {
		return "false"
	}
	l.nonEmpty = append(l.nonEmpty, name)
	return l.length(name) + " > 0"
}

// IsEmpty returns the opposite of HasItems.
func (l *lifter) IsEmpty(name string) string {
	if !l.Sets(name) {
		return "true"
	}
	return l.length(name) + " == 0"
}

func (l *lifter) length(name string) string {
	if l.call.presence() != "" {
		return "try(length(local." + l.Name(name) + "), 0)"
	}
	return "length(local." + l.Name(name) + ")"
}

// Asks reports whether the workload's condition has HasItems for an input.
func (l *lifter) Asks(name string) bool { return slices.Contains(l.nonEmpty, name) }

// Sets reports whether the call sets any of the inputs.
func (l *lifter) Sets(names ...string) bool { return slices.ContainsFunc(names, l.call.Has) }

// Module returns the reference to the call's instance.
func (l *lifter) Module() string {
	if l.call.presence() != "" {
		return "instance"
	}
	return l.call.Name
}

// Name returns the name for a new block, with the call's name before it if the plain one is in use.
func (l *lifter) Name(name string) string {
	isTaken := slices.ContainsFunc(l.call.Module.Nodes, func(n *Node) bool {
		return (n.Kind == Managed || n.Kind == Local) && n.Label() == name
	})
	if isTaken {
		return l.call.Label() + "_" + name
	}
	return name
}

// Lifted reports whether a workload that comes earlier in the recipe was lifted.
func (l *lifter) Lifted(address string) bool {
	from := l.addressInCall(address)
	return l.lift.Objects[from] != "" || l.lift.Objects[from+"[0]"] != ""
}
