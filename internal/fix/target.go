package fix

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
)

// target is the lookup, or the cluster's own resource, that a provider takes its connection from.
type target struct {
	recipe    *catalog.Recipe
	reference string
	// provider is the block's provider argument, such as aws.east. It is empty for the default.
	provider string
	// auth names the credentials that the kubeconfig is shown to use, if it is.
	auth string
}

func (t *target) fill(template string) string {
	return strings.ReplaceAll(template, "<cluster>", t.reference)
}

// candidate is a lookup or a cluster in the provider's module that has one instance.
type candidate struct {
	model.Declaration
	resource addr.Resource
	recipe   *catalog.Recipe
}

func (c candidate) target() *target {
	found := &target{recipe: c.recipe, reference: c.Name}
	if provider := argumentOf(c.Block(), "provider"); provider != nil {
		found.provider = c.File.Text(provider.Range())
	}
	return found
}

// candidates lists the clusters' own resources first, which no pending change leaves unread.
func (s *site) candidates() []candidate {
	var found []candidate
	for _, resource := range slices.Backward(eval.Sorted(s.module().Resources)) {
		recipe := catalog.BuiltinRecipes().For(resource)
		if recipe == nil || s.module().Resources[resource].Conditional() {
			continue
		}
		if declarations := s.syntax().Named(resource.String()); len(declarations) == 1 {
			found = append(found, candidate{declarations[0], resource, recipe})
		}
	}
	return found
}

// targetOfHost returns the one cluster that the provider's host comes from, or nil.
func (s *site) targetOfHost(c *settings) *target {
	first := s.views[0]
	origins := first.scope.Env().Origins(first.block.Body, addr.ParsePath(c.provider.Within, "host"))
	if len(origins) != 1 || origins[0].Maybe || origins[0].Object.Scope != first.scope {
		return nil
	}
	host, _ := c.item("host")
	// One environment's values may hide the other side of a condition.
	o := &outliner{syntax: s.syntax()}
	code := o.expression(o.outline(c.File, host.value))
	for _, found := range s.candidates() {
		if found.resource == origins[0].Object.Addr && !strings.Contains(code, "?") {
			return found.target()
		}
	}
	return nil
}

// selector is the argument that says which of a kubeconfig's clusters is used.
type selector struct {
	name   string
	value  hclsyntax.Expression
	isPath bool
}

// selectorOf returns the most specific one, since a file's name says nothing of a
// context inside it. Its value is nil if there is none.
func selectorOf(c *settings) selector {
	contexts := c.provider.Arguments[catalog.Context]
	for _, name := range slices.Concat([]string{"config_context_cluster"}, contexts[:min(1, len(contexts))]) {
		if found, _ := c.item(name); c.has(name) && !c.isNeverSet(name) {
			return selector{name: name, value: found.value}
		}
	}
	for _, name := range c.provider.Arguments[catalog.Kubeconfig] {
		found, _ := c.item(name)
		if list, isList := found.value.(*hclsyntax.TupleConsExpr); isList && len(list.Exprs) == 1 {
			return selector{name: name + ".0", value: list.Exprs[0], isPath: true}
		}
		if c.has(name) {
			return selector{name: name, value: found.value, isPath: true}
		}
	}
	return selector{}
}

// isNeverSet reports whether an argument is written as an empty string.
func (c *settings) isNeverSet(name string) bool {
	found, _ := c.item(name)
	return found.value != nil && c.Text(found.value.Range()) == `""`
}

// findTarget returns the cluster that the kubeconfig is shown to lead to, and adds a lookup of it if need be.
func (s *site) findTarget(c *settings) (*target, error) {
	chosen := selectorOf(c)
	hasPath := slices.ContainsFunc(c.provider.Arguments[catalog.Kubeconfig], c.has)
	if hasPath && !c.has("host") && !c.isAlwaysSet(catalog.Kubeconfig) {
		return nil, refuse("it does not use a kubeconfig in every environment")
	}
	if s.isLocal(c, chosen) {
		return nil, refuse("it uses a cluster on the machine that runs Terraform, where a kubeconfig is the point. " +
			"Ask the gate's operator for a waiver of `kubeconfig-provider`")
	}
	if chosen.value != nil {
		for _, find := range []func(*settings, selector) (*target, error){s.byName, s.byContext, s.byValue} {
			if found, err := find(c, chosen); found != nil || err != nil {
				return found, err
			}
		}
	}
	if s.Cluster != "" {
		return s.byFlag(c, chosen)
	}
	hint := ", as an EKS ARN, a `gke_` context, an AKS resource ID or a lookup's address"
	if found := s.candidates(); len(found) > 0 {
		hint = ", as in " + text.Span("--cluster "+found[0].Name) + " if that is the one"
	}
	return nil, refuse("nothing in its source shows which cluster it uses. Name it with `--cluster`%s", hint)
}

func (s *site) isLocal(c *settings, chosen selector) bool {
	return chosen.value != nil && slices.ContainsFunc(s.views, func(v view) bool {
		return slices.ContainsFunc(c.possible(v, chosen.name), catalog.BuiltinRecipes().Local.Match)
	})
}

// naming is one way to read a path or a context as a cluster's name with something around it.
type naming struct {
	prefix, name, suffix string
	// auth names the credentials that the suffix stands for.
	auth string
}

// namings lists the names that a path or a context may hold whole. In config-shop-eu, that is not shop.
func (chosen selector) namings(value string, recipe *catalog.Recipe) []naming {
	all := []naming{{name: value}}
	if chosen.isPath {
		all = fileNamings(path.Base(strings.ReplaceAll(value, `\`, "/")))
	}
	for _, credential := range recipe.Credentials {
		for _, n := range all {
			if name, ok := strings.CutSuffix(n.name, credential.Suffix); ok && credential.Suffix != "" {
				all = append(all, naming{n.prefix, name, credential.Suffix + n.suffix, credential.Name})
			}
		}
	}
	return all
}

func fileNamings(file string) []naming {
	affixes := catalog.BuiltinRecipes().FileNames
	var all []naming
	for _, prefix := range slices.Compact([]string{"", affixes.Prefix.Find(file)}) {
		rest := strings.TrimPrefix(file, prefix)
		for _, suffix := range slices.Compact([]string{"", affixes.Suffix.Find(rest)}) {
			all = append(all, naming{prefix: prefix, name: strings.TrimSuffix(rest, suffix), suffix: suffix})
		}
	}
	return all
}

// byName finds the lookup or the cluster whose name the selector holds, by the same constant or the same expression.
func (s *site) byName(c *settings, chosen selector) (*target, error) {
	o := &outliner{syntax: s.syntax()}
	value := o.outline(c.File, chosen.value)
	// In ~/.kube/shop/config, it is the folder that has the name.
	ending := "." + path.Base(value)
	if chosen.isPath && catalog.BuiltinRecipes().FileNames.Suffix.Find(ending) == ending {
		value = path.Dir(value)
	}
	var matches []candidate
	var auth string
	for _, found := range s.candidates() {
		names := []string{s.nameOf(o, found)}
		for _, alias := range found.recipe.Aliases {
			names = append(names, o.part(found.Name+"."+alias))
		}
		for _, n := range chosen.namings(value, found.recipe) {
			if n.name != "" && slices.Contains(names, n.name) {
				matches = append(matches, found)
				auth = n.auth
				break
			}
		}
	}
	return s.theOne(matches, auth)
}

// nameOf outlines a candidate's name as its author wrote it.
func (s *site) nameOf(o *outliner, found candidate) string {
	if w, err := s.open(found.Name); err == nil {
		return o.outline(w.File, argumentOf(w.block(), "name"))
	}
	return o.outline(found.File, argumentOf(found.Block(), "name"))
}

// theOne returns the first match, unless another may be a different cluster.
func (s *site) theOne(matches []candidate, auth string) (*target, error) {
	if len(matches) == 0 {
		return nil, nil
	}
	for _, other := range matches[1:] {
		if !s.isSameCluster(matches[0], other) {
			if s.Cluster != "" {
				return nil, nil
			}
			return nil, refuse("both %s and %s have the name that it holds. Choose with `--cluster`",
				text.Span(matches[0].Name), text.Span(other.Name))
		}
	}
	found := matches[0].target()
	found.auth = auth
	return found, nil
}

// isSameCluster reports whether two blocks say the same, or the second looks the first up.
func (s *site) isSameCluster(a, b candidate) bool {
	if a.recipe != b.recipe || a.target().provider != b.target().provider {
		return false
	}
	o := &outliner{syntax: s.syntax()}
	for _, name := range append([]string{"region"}, a.recipe.Arguments...) {
		second := o.outline(b.File, argumentOf(b.Block(), name))
		if second != o.outline(a.File, argumentOf(a.Block(), name)) && second != o.part(a.Name+"."+name) {
			return false
		}
	}
	return true
}

// byValue finds the lookup whose name the selector holds in every environment, though by another
// expression. A pipeline could set the two apart, so a postcondition keeps them together.
func (s *site) byValue(c *settings, chosen selector) (*target, error) {
	var matches []candidate
	var form naming
	for _, found := range s.candidates() {
		if n, agrees := s.agreesInEveryView(c, chosen, found); agrees && found.resource.Mode == addr.Data {
			matches = append(matches, found)
			form = n
		}
	}
	found, err := s.theOne(matches, form.auth)
	if found == nil {
		return nil, err
	}
	value := c.Text(chosen.value.Range())
	if chosen.isPath {
		value = "basename(" + value + ")"
	}
	expected := `"` + hcledit.Escape(form.prefix) + "${self.name}" + hcledit.Escape(form.suffix) + `"`
	if form.prefix+form.suffix == "" {
		expected = "self.name"
	}
	return found, s.guard(c, found.reference, expected+" == "+operand(value))
}

func (s *site) agreesInEveryView(c *settings, chosen selector, found candidate) (form naming, agrees bool) {
	for i, v := range s.views {
		config := v.scope.Module.Resources[found.resource]
		if config == nil {
			return form, false
		}
		values := c.possible(v, chosen.name)
		names := possibleTexts(v.scope.Env(), config.Body(), addr.Path{"name"})
		if len(values) != 1 || len(names) != 1 {
			return form, false
		}
		all := chosen.namings(values[0], found.recipe)
		at := slices.IndexFunc(all, func(n naming) bool { return n.name != "" && n.name == names[0] })
		if at < 0 {
			return form, false
		}
		all[at].name = ""
		if i > 0 && all[at] != form {
			return form, false
		}
		form = all[at]
	}
	return form, true
}

// operand puts brackets around an expression that an operator would split.
func operand(code string) string {
	expr, diagnostics := hclsyntax.ParseExpression([]byte(code), "", hcl.InitialPos)
	if _, isConditional := expr.(*hclsyntax.ConditionalExpr); isConditional || diagnostics.HasErrors() {
		return "(" + code + ")"
	}
	return code
}
