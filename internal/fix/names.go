package fix

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/text"
)

// naming is one way to read a path or a context as a cluster's name with something around it.
type naming struct {
	prefix, name, suffix string
	// auth names the credentials that the suffix stands for.
	auth string
}

// namings lists the names that a path or a context may hold whole. In config-shop-eu, that is not shop.
func (chosen selector) namings(value string, recipe *catalog.Recipe) []naming {
	all := namingsWith(catalog.BuiltinRecipes().ContextNames, value)
	if chosen.isPath {
		all = namingsWith(catalog.BuiltinRecipes().FileNames, path.Base(strings.ReplaceAll(value, `\`, "/")))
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

func namingsWith(affixes catalog.Affixes, whole string) []naming {
	var all []naming
	for _, prefix := range slices.Compact([]string{"", affixes.Prefix.Find(whole)}) {
		rest := strings.TrimPrefix(whole, prefix)
		for _, suffix := range slices.Compact([]string{"", affixes.Suffix.Find(rest)}) {
			all = append(all, naming{prefix: prefix, name: strings.TrimSuffix(rest, suffix), suffix: suffix})
		}
	}
	return all
}

// byName finds the lookup or the cluster whose name the selector holds, by the same constant or the same expression.
func (s *site) byName(c *settings, chosen selector) (*target, error) {
	return s.theOne(s.namedIn(c, chosen, s.candidates(c)))
}

// namedIn returns the candidates whose name the selector holds, and the credentials that it asks for.
func (s *site) namedIn(c *settings, chosen selector, candidates []candidate) (matches []candidate, auth string) {
	o := &outliner{syntax: s.syntax()}
	value := o.outline(c.File, chosen.value)
	// In ~/.kube/shop/config, it is the folder that has the name.
	ending := "." + path.Base(value)
	if chosen.isPath && catalog.BuiltinRecipes().FileNames.Suffix.Find(ending) == ending {
		value = path.Dir(value)
	}
	for _, found := range candidates {
		names := []string{s.nameOf(o, found), o.part(found.reference() + ".name")}
		for _, alias := range found.recipe.Aliases {
			names = append(names, o.part(found.reference()+"."+alias))
		}
		for _, n := range chosen.namings(value, found.recipe) {
			if n.name != "" && slices.Contains(names, n.name) {
				matches = append(matches, found)
				auth = n.auth
				break
			}
		}
	}
	return matches, auth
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
		if second != o.outline(a.File, argumentOf(a.Block(), name)) && second != o.part(a.reference()+"."+name) {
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
	for _, found := range s.candidates(c) {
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
	return found, s.guard(c, found.address, expected+" == "+operand(value))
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
