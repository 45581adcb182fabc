package fix

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/text"
)

// named is a cluster as a context names it. All its texts are HCL.
type named struct {
	recipe *catalog.Recipe
	form   catalog.ContextForm
	// parts holds the context itself under "context", and each group of the form.
	parts map[string]string
	// values holds, for each view, the groups' values. They are nil where the context is not known.
	values []map[string]string
}

func (n named) fill(template string) string {
	for _, name := range slices.Sorted(maps.Keys(n.parts)) {
		template = strings.ReplaceAll(template, "<"+name+">", operand(n.parts[name]))
	}
	return template
}

// byContext reads the cluster out of a context such as an ARN.
func (s *site) byContext(c *settings, chosen selector) (*target, error) {
	if chosen.isPath {
		return nil, nil
	}
	code := c.Text(chosen.value.Range())
	written := &outliner{}
	outline := written.outline(c.File, chosen.value)
	recipe, form := catalog.BuiltinRecipes().NamedBy(outline)
	isSpeltOut := recipe != nil
	if !isSpeltOut {
		recipe, form = s.formBehind(c, chosen)
	}
	if recipe == nil {
		return nil, nil
	}
	n := named{recipe: recipe, form: form, parts: map[string]string{"context": code}}
	for _, v := range s.views {
		values := c.possible(v, chosen.name)
		if slices.ContainsFunc(values, func(value string) bool { return !form.Pattern.Match(value) }) {
			return nil, nil
		}
		var groups map[string]string
		if len(values) == 1 {
			groups = form.Pattern.Groups(values[0])
		}
		n.values = append(n.values, groups)
	}
	if isSpeltOut {
		for name, piece := range form.Pattern.Groups(outline) {
			n.parts[name] = written.expression(piece)
		}
	} else {
		s.takeApart(c, n)
	}
	return s.lookUp(c, n)
}

// formBehind finds the form of a context that is not spelt out in the provider's block.
func (s *site) formBehind(c *settings, chosen selector) (*catalog.Recipe, catalog.ContextForm) {
	recipes := catalog.BuiltinRecipes()
	o := &outliner{syntax: s.syntax()}
	outline := o.outline(c.File, chosen.value)
	if recipe, form := recipes.NamedBy(outline); recipe != nil {
		return recipe, form
	}
	isUnknown := func(v view) bool { return len(c.possible(v, chosen.name)) == 0 }
	if !slices.ContainsFunc(s.views, isUnknown) {
		return recipes.NamedBy(c.possible(s.views[0], chosen.name)[0])
	}
	reference := s.unmasked(o.expression(outline))
	for _, recipe := range recipes.All() {
		for _, form := range recipe.Contexts {
			if len([]rune(standIn.ReplaceAllString(outline, "x"))) == 1 && form.Reference.Match(reference) {
				return recipe, form
			}
		}
	}
	return nil, catalog.ContextForm{}
}

// takeApart lets Terraform take the context apart, so that each environment gets its own
// cluster. A value of another form is an error there, and never another cluster.
func (s *site) takeApart(c *settings, n named) {
	value := "regex(" + hcledit.Quote(n.form.Pattern.String()) + ", " + n.parts["context"] + ")"
	local := s.declaredAs("locals", value)
	if local == "" {
		label := s.label("local", "cluster")
		local = "local." + label
		c.Append(block("locals")(label + " = " + value))
	}
	for _, name := range n.form.Pattern.GroupNames() {
		n.parts[name] = local + "." + name
	}
}

// declaredAs returns the name of the local value, or the block of a kind, whose code an earlier fix has written.
func (s *site) declaredAs(kind, code string) string {
	for _, declaration := range s.syntax().Declarations {
		if declaration.Type != kind && !strings.HasPrefix(declaration.Name, kind+".") {
			continue
		}
		w, err := s.draft.open(s.syntax(), declaration)
		if err == nil && withoutSpaces(contentOf(w)) == withoutSpaces(code) {
			return declaration.Name
		}
	}
	return ""
}

// contentOf returns a local value's expression, or what is between a block's braces.
func contentOf(w written) string {
	if local, isLocal := w.node.(*hclsyntax.Attribute); isLocal {
		return w.Text(local.Expr.Range())
	}
	return w.Text(hcl.Range{Start: w.block().OpenBraceRange.End, End: w.block().CloseBraceRange.Start})
}

func withoutSpaces(code string) string { return strings.Join(strings.Fields(code), "") }

var plainName = regexp.MustCompile(`^"[A-Za-z][\w-]*"$`)

// lookUp returns a lookup of the cluster, which keeps its account, project and region.
func (s *site) lookUp(c *settings, n named) (*target, error) {
	cloud, err := s.cloudFor(c, n)
	if err != nil {
		return nil, err
	}
	found := &target{recipe: n.recipe, provider: cloud.provider}
	arguments := map[string]string{"provider": cloud.provider, "region": cloud.region}
	for _, name := range n.recipe.Arguments {
		arguments[name] = n.parts[name]
	}
	condition := n.fill(n.form.Guard)
	if existing, ok := s.lookupWith(c, n.recipe, arguments, condition); ok {
		return existing.target(), s.guard(c, existing.Name, condition)
	}
	var lines []string
	for _, name := range slices.Concat([]string{"provider"}, n.recipe.Arguments, []string{"region"}) {
		if arguments[name] != "" {
			lines = append(lines, name+" = "+arguments[name])
		}
	}
	if condition != "" {
		if err := s.needTerraform(c, postconditions); err != nil {
			return nil, err
		}
		lines = append(lines, "\n"+block("lifecycle")(postcondition(condition)))
	}
	label := "cluster"
	if name := n.parts["name"]; plainName.MatchString(name) && !standIn.MatchString(name) {
		label = strings.ReplaceAll(strings.Trim(name, `"`), "-", "_")
	}
	label = s.label("data."+n.recipe.Type, label)
	c.Append(block("data", n.recipe.Type, label)(lines...))
	found.address = "data." + n.recipe.Type + "." + label
	found.reference = found.address
	s.addsLookup = true
	return found, nil
}

// lookupWith finds a lookup that has just these arguments, or that they are read from.
func (s *site) lookupWith(
	c *settings, recipe *catalog.Recipe, arguments map[string]string, condition string,
) (candidate, bool) {
	o := &outliner{syntax: s.syntax()}
	for _, found := range s.candidates(c) {
		w, err := s.open(found.Name)
		if err != nil || found.recipe != recipe || found.resource.Mode != addr.Data {
			continue
		}
		isSame := argumentOf(w.block(), "depends_on") == nil
		for name, code := range arguments {
			asWritten := o.outline(w.File, argumentOf(w.block(), name))
			asRead := o.part(found.reference() + "." + name)
			isSame = isSame && slices.Contains([]string{asWritten, asRead}, o.outlineOf(code))
		}
		// A lookup with another guard is of a namesake in another account.
		content := withoutSpaces(contentOf(w))
		hasOtherGuard := strings.Contains(content, withoutSpaces(guardMessage)) && !hasCondition(w, condition)
		if isSame && !hasOtherGuard && canHold(w, c.written, condition) {
			return found, true
		}
	}
	return candidate{}, false
}

const guardMessage = "This is not the cluster that the kubeconfig led to. Check the runner's account and region."

func postcondition(condition string) string {
	return block("postcondition")("condition = "+condition, "error_message = "+hcledit.Quote(guardMessage))
}

func hasCondition(w written, condition string) bool {
	return strings.Contains(withoutSpaces(contentOf(w)), "condition="+withoutSpaces(condition)+"error_message")
}

// guard gives an existing lookup a postcondition, unless it has that one.
func (s *site) guard(c *settings, lookup, condition string) error {
	if condition == "" {
		return nil
	}
	w, err := s.open(lookup)
	if err != nil || hasCondition(w, condition) {
		return err
	}
	if !canHold(w, c.written, condition) {
		return refuse("only a generated value ties it to %s, which is written elsewhere", text.Span(lookup))
	}
	if err := s.needTerraform(c, postconditions); err != nil {
		return err
	}
	if lifecycles := hcledit.Blocks(w.block().Body, "lifecycle"); len(lifecycles) > 0 {
		w.Add(lifecycles[0], "\n"+formatted(postcondition(condition)))
	} else {
		w.Add(w.block(), "\n"+formatted(block("lifecycle")(postcondition(condition))))
	}
	return nil
}
