package fix

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
)

// target is the lookup, or the cluster's own resource, that a provider takes its connection from.
type target struct {
	recipe *catalog.Recipe
	// address is the block's, and reference is that of its instance.
	address, reference string
	// provider is the block's provider argument, such as aws.east. It is empty for the default.
	provider string
	// auth names the credentials that the kubeconfig is shown to use, if it is.
	auth string
}

func (t *target) fill(template string) string {
	return strings.ReplaceAll(template, "<cluster>", t.reference)
}

// candidate is a lookup or a cluster in the provider's module.
type candidate struct {
	model.Declaration
	resource addr.Resource
	recipe   *catalog.Recipe
	// isCounted is set if the block has count. The candidate is then its first instance.
	isCounted bool
}

func (c candidate) reference() string {
	if c.isCounted {
		return c.Name + "[0]"
	}
	return c.Name
}

func (c candidate) target() *target {
	found := &target{recipe: c.recipe, address: c.Name, reference: c.reference()}
	if provider := argumentOf(c.Block(), "provider"); provider != nil {
		found.provider = c.File.Text(provider.Range())
	}
	return found
}

// allCandidates lists the clusters' own resources first, which no pending change leaves unread.
func (s *site) allCandidates() []candidate {
	var found []candidate
	for _, resource := range slices.Backward(eval.Sorted(s.module().Resources)) {
		recipe := catalog.BuiltinRecipes().For(resource)
		config := s.module().Resources[resource]
		if recipe == nil || config.ForEach != nil || config.Enabled != nil {
			continue
		}
		if declarations := s.syntax().Named(resource.String()); len(declarations) == 1 {
			found = append(found, candidate{declarations[0], resource, recipe, config.Count != nil})
		}
	}
	return found
}

// candidates leaves out a block with count, unless the provider or the user already relies on
// its instance. Otherwise a fix would break each run in which that count is zero.
func (s *site) candidates(c *settings) []candidate {
	o := &outliner{syntax: s.syntax()}
	host, _ := c.item("host")
	o.outline(c.File, host.value)
	o.outline(c.File, selectorOf(c).value)
	return slices.DeleteFunc(s.allCandidates(), func(found candidate) bool {
		readsIt := func(part string) bool { return strings.HasPrefix(part, found.reference()+".") }
		isReliedOn := s.Cluster == found.reference() || slices.ContainsFunc(o.parts, readsIt)
		return found.isCounted && !isReliedOn
	})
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
	for _, found := range s.candidates(c) {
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
	if counted, _ := s.namedIn(c, chosen, s.allCandidates()); len(counted) == 1 {
		return nil, refuse("%s has its cluster's name, but has `count` and may not exist. If it always does, pass %s",
			text.Span(counted[0].Name), text.Span("--cluster '"+counted[0].reference()+"'"))
	}
	hint := ", as an EKS ARN, a `gke_` context, an AKS resource ID or a lookup's address"
	if found := s.candidates(c); len(found) > 0 {
		hint = ", as in " + text.Span("--cluster "+found[0].reference()) + " if that is the one"
	}
	return nil, refuse("nothing in its source shows which cluster it uses. Name it with `--cluster`%s", hint)
}

func (s *site) isLocal(c *settings, chosen selector) bool {
	return chosen.value != nil && slices.ContainsFunc(s.views, func(v view) bool {
		return slices.ContainsFunc(c.possible(v, chosen.name), catalog.BuiltinRecipes().Local.Match)
	})
}
