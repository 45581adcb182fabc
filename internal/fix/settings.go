package fix

import (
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
	"github.com/plangate/plangate/internal/trace/arguments"
	"github.com/plangate/plangate/internal/trace/inherit"
)

// settings are a provider's connection arguments as they are written: in its block,
// in a block inside that, or in an object.
type settings struct {
	written
	provider *catalog.Provider
	// One of holder and object is set, unless the block that should hold the arguments is missing.
	holder *hclsyntax.Block
	object *hclsyntax.ObjectConsExpr
	// asObject is set if nested settings are written as objects, and not as blocks.
	asObject bool
	// readsDefault is set if the selected version reads the default kubeconfig unasked.
	readsDefault bool
	// configs holds what the tracer reads of them in each view.
	configs []arguments.Config
}

// item is one argument or nested block. value is nil for a block.
type item struct {
	whole hcl.Range
	value hclsyntax.Expression
	block *hclsyntax.Block
}

func (s *site) settings() (*settings, error) {
	first := s.views[0]
	source := s.module().Source(first.block.Name)
	provider := s.Catalog.Provider(source.Type)
	if provider == nil || first.block.Meta.Repeats() {
		return nil, refuse("the catalogue does not say how this provider connects")
	}
	index := inherit.NewIndex(s.Deployments[0], first.scope.Evaluator(), s.Catalog)
	version := index.VersionIn(s.module(), first.block.Name)
	options := arguments.Options{Catalog: s.Catalog}
	found := &settings{provider: arguments.InMode(first.scope.Env(), first.block.Body, provider, version, options)}
	found.readsDefault = found.provider.DefaultKubeconfig.Has(version)
	found.asObject = found.provider.Within != "" && catalog.BuiltinMigration().ObjectSyntax[provider.Name].Has(version)
	for _, v := range s.views {
		found.configs = append(found.configs, arguments.Read(v.scope.Env(), v.block.Body, found.provider, options))
	}
	var err error
	if first.block.Implied {
		found.written, err = s.anyFile()
		return found, err
	}
	found.written, err = s.open(s.providerName())
	if err != nil {
		return nil, err
	}
	return found, found.locate()
}

// anyFile returns the file for a block that is missing: the first with another provider's, or else with anything.
func (s *site) anyFile() (written, error) {
	declarations := s.syntax().Declarations
	if len(declarations) == 0 {
		return written{}, refuse("the root has no file that can be edited")
	}
	at := slices.IndexFunc(declarations, func(d model.Declaration) bool { return d.Type == "provider" })
	file, err := s.draft.open(s.syntax(), declarations[max(at, 0)])
	file.node = nil
	return file, err
}

func (c *settings) locate() error {
	c.holder = c.block()
	within := c.provider.Within
	if within == "" {
		return nil
	}
	inner, found := c.item(within)
	c.holder = inner.block
	c.object, _ = inner.value.(*hclsyntax.ObjectConsExpr)
	switch {
	case !found:
		return nil
	case inner.block != nil && inner.block.Type == within, c.object != nil:
		c.asObject = c.object != nil
		return nil
	}
	return refuse("its %s settings are built elsewhere; write them out in the provider's block", text.Span(within))
}

func (c *settings) item(name string) (found item, ok bool) {
	switch {
	case c.object != nil:
		for _, entry := range c.object.Items {
			if hcledit.Constant(entry.KeyExpr) == name {
				return item{whole: hcl.RangeBetween(entry.KeyExpr.Range(), entry.ValueExpr.Range()), value: entry.ValueExpr}, true
			}
		}
	case c.holder != nil:
		if attribute := c.holder.Body.Attributes[name]; attribute != nil {
			return item{whole: attribute.Range(), value: attribute.Expr}, true
		}
		for _, block := range c.holder.Body.Blocks {
			if block.Type == name || slices.Equal(block.Labels, []string{name}) {
				return item{whole: block.Range(), block: block}, true
			}
		}
	}
	return item{}, false
}

// has reports whether an argument is written, other than as null.
func (c *settings) has(name string) bool {
	found, ok := c.item(name)
	return ok && (found.value == nil || c.Text(found.value.Range()) != "null")
}

func (c *settings) hasCredential() bool {
	return slices.ContainsFunc([]string{"token", "client_certificate", "username", "exec"}, c.has)
}

// exchange removes the named arguments, and writes lines in their place.
func (c *settings) exchange(names []string, lines []string, blockName string) {
	var removed []hcl.Range
	for _, name := range names {
		if found, ok := c.item(name); ok {
			removed = append(removed, found.whole)
		}
	}
	slices.SortFunc(removed, func(a, b hcl.Range) int { return a.Start.Byte - b.Start.Byte })
	code := strings.Join(lines, "\n")
	switch {
	case len(removed) > 0:
		c.Exchange(slices.Compact(removed), code)
	case code == "":
	case c.object != nil:
		c.AddItems(c.object.Range(), code)
	case c.holder != nil:
		c.Add(c.holder, formatted(code))
	case c.node != nil:
		c.Add(c.block(), formatted(c.nested(c.provider.Within, code)))
	default:
		c.Append(block("provider", blockName)(c.nested(c.provider.Within, code)))
	}
}

// nested writes a group of settings in the provider's own syntax.
func (c *settings) nested(name, code string) string {
	switch {
	case name == "":
		return code
	case c.asObject:
		return name + " = {\n" + code + "\n}"
	}
	return name + " {\n" + code + "\n}"
}

// possible returns each text that an argument can have in a view. It is nil unless all of them are known.
func (c *settings) possible(v view, name string) []string {
	path := addr.ParsePath(c.provider.Within, name)
	return possibleTexts(v.scope.Env(), v.block.Body, path)
}

func possibleTexts(env eval.Env, body model.Object, path addr.Path) []string {
	values := env.Select(body, path)
	if !eval.AllKnown(values) {
		values = nil
		for _, origin := range env.Origins(body, path) {
			values = append(values, origin.Value)
		}
	}
	var texts []string
	for _, value := range values {
		text, isText := eval.Text(value)
		if !isText && !value.IsNull() {
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

// isAlwaysSet reports whether a role has a value in every environment, whatever its conditions come to.
func (c *settings) isAlwaysSet(role catalog.RoleName) bool {
	mayBeBlank := func(o eval.Origin) bool { return eval.Blank(o.Value) }
	for _, config := range c.configs {
		if config.Roles[role].State != arguments.Set {
			return false
		}
		for _, a := range config.Given {
			if a.Role.Name == role && !a.Evaluated && slices.ContainsFunc(a.Origins, mayBeBlank) {
				return false
			}
		}
	}
	return true
}

func formatted(code string) string { return strings.TrimSpace(string(hcledit.Format(code))) }

// block returns a function that writes a block with the lines that are not empty.
func block(kind string, labels ...string) func(lines ...string) string {
	header := kind
	for _, label := range labels {
		header += " " + hcledit.Quote(label)
	}
	return func(lines ...string) string {
		lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
		if len(lines) == 0 {
			return header + " {}"
		}
		return header + " {\n" + strings.TrimSpace(strings.Join(lines, "\n")) + "\n}"
	}
}
