package trace

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// connection is a Connection with what it was worked out from.
type connection struct {
	*Connection
	address   string
	scope     *eval.Scope
	env       eval.Env
	body      model.Object
	provider  *catalog.Provider
	arguments []argument
	clusters  []*cluster
	// idle is set for a provider that is configured not to use Kubernetes.
	idle bool
}

// argument is one argument of a connection that is not plainly absent.
type argument struct {
	role    catalog.Role
	state   State
	exact   bool
	origins []eval.Origin
	// values is what the argument can be, or nil if that is not known.
	values []cty.Value
}

func (t *tracer) connectionsOf(w *workload) []*connection {
	var connections []*connection
	if w.provider.PerResource {
		c := &connection{address: w.address, scope: w.Scope, Connection: &Connection{Label: w.provider.Within + " argument"}}
		if config := w.Config(); config != nil {
			c.env, c.body, c.Position = w.Env(), config.Body(), config.Position
		}
		return append(connections, t.describe(c, w.provider, w.Config() != nil))
	}
	for _, b := range t.candidates(w.Object, w.provider.Name) {
		// A caller's default provider is still taken to reach the module's own cluster.
		supplied := t.root.Reusable && !b.configured()
		if supplied && (b.Alias != "" || len(t.clusters) == 0) {
			continue
		}
		address, label := "provider."+b.String(), "provider "+b.String()
		if b.scope.Path != "" {
			address, label = string(b.scope.Path)+"."+address, label+" in "+string(b.scope.Path)
		}
		c := t.connections[address]
		if c == nil {
			c = &connection{address: address, scope: b.scope, env: b.scope.Provider(b.Provider), body: b.Body,
				Connection: &Connection{Label: label, Position: b.Position}}
			t.connections[address] = t.describe(c, w.provider, t.root.Module != nil && !supplied)
			if supplied {
				c.Gaps = nil
			}
		}
		if !c.idle {
			connections = append(connections, c)
		}
	}
	return connections
}

// describe works out a connection's facts.
func (t *tracer) describe(c *connection, provider *catalog.Provider, hasConfiguration bool) *connection {
	c.provider, c.Provider, c.Nested = provider, provider.Name, provider.Within != ""
	c.FromPlan = t.root.Plan != nil && c.scope.Module.Basis != model.FromSource
	c.idle = len(provider.ActiveIf) > 0 && !slices.ContainsFunc(provider.ActiveIf, func(name string) bool {
		return hasConfiguration && t.argument(c, "", eval.ParsePath(name)).state == Set
	})
	if c.idle {
		return c
	}
	t.facts.Connections[c.address] = c.Connection

	constraints := t.constraints[provider.Name]
	if locked := t.root.Locked[provider.Name]; locked != "" && catalog.Allows(locked, constraints) {
		constraints = []string{locked}
	}
	version := catalog.Newest(constraints...)
	c.DefaultKubeconfig, c.ExecSkipsKubeconfig = provider.DefaultKubeconfig.Has(version), provider.ExecSkipsKubeconfig.Has(version)

	c.Arguments = map[catalog.Role]Argument{}
	for _, role := range catalog.Roles {
		c.Arguments[role] = Argument{State: Hidden}
		if hasConfiguration {
			c.Arguments[role] = t.role(c, role)
		}
	}
	if provider.EndpointSuffices && c.Arguments[catalog.Endpoint].State != Unset {
		c.DefaultKubeconfig = false
	}
	if hasConfiguration {
		c.ExecAlpha = slices.ContainsFunc(eval.Texts(t.execMember(c, "api_version")...), func(v string) bool { return strings.HasSuffix(v, "/v1alpha1") })
	} else {
		c.Gaps = []Gap{{Kind: GapConfiguration}}
	}
	found := t.gather(c)
	t.link(c, found)
	t.links += len(c.Links)
	t.findCrossing(c, found)
	t.findFragileInputs(c)
	return c
}

var stateOrder = []State{Unset, Off, Hidden, Set}

func (t *tracer) role(c *connection, role catalog.Role) Argument {
	summary := Argument{State: Unset}
	for _, name := range c.provider.Arguments[role] {
		a := t.argument(c, role, eval.ParsePath(c.provider.Within, name))
		if slices.Index(stateOrder, a.state) > slices.Index(stateOrder, summary.State) {
			summary.State = a.state
		}
		if a.state == Set {
			summary.Names, summary.Guessed = append(summary.Names, name), summary.Guessed || !a.exact
		}
		if a.state == Set || a.state == Hidden {
			c.arguments = append(c.arguments, a)
		}
	}
	return summary
}

func (t *tracer) argument(c *connection, role catalog.Role, path eval.Path) argument {
	a := argument{role: role, values: c.env.Select(c.body, path)}
	if a.exact = !slices.ContainsFunc(a.values, func(v cty.Value) bool { return !v.IsKnown() }); a.exact && len(a.values) == 0 {
		a.state = Unset
		return a
	}
	a.origins = c.env.Origins(c.body, path)
	if !a.exact {
		a.values = knownValues(a.origins)
	}
	switch {
	case !a.exact && len(a.origins) == 0:
		a.state = Unset
	case !a.exact && !slices.ContainsFunc(a.origins, func(o eval.Origin) bool { return !o.Whole }):
		a.state, a.values = Hidden, nil
		if role == catalog.LoadKubeconfig {
			// The versions that take an object have no such switch, so it cannot excuse a path beside it.
			a.state = Unset
		}
	case !a.exact && t.CertainOnly && slices.ContainsFunc(a.origins, uncertain):
		a.state, a.values = Hidden, nil
	default:
		a.state = a.stateOfValues()
	}
	return a
}

func uncertain(o eval.Origin) bool {
	return o.Maybe || o.Kind == eval.Variable || o.Kind == eval.Module
}

// knownValues returns the origins' values, or nil if any is not known.
func knownValues(origins []eval.Origin) []cty.Value {
	var values []cty.Value
	for _, origin := range origins {
		if !origin.Value.IsKnown() {
			return nil
		}
		values = append(values, origin.Value)
	}
	return values
}

// stateOfValues counts a value that is not known as set.
func (a argument) stateOfValues() State {
	values := a.values
	if !a.exact && a.role != catalog.LoadKubeconfig && a.role != "" {
		// A plan lists a condition's references beside those of its results.
		values = slices.DeleteFunc(slices.Clone(values), func(v cty.Value) bool { return v.Type() == cty.Bool })
	}
	texts := eval.Texts(values...)
	switch {
	case len(values) == 0:
		return Set
	case len(texts) > 0 && !slices.ContainsFunc(texts, func(s string) bool { return s != "false" && s != "/dev/null" }):
		return Off
	case slices.ContainsFunc(values, func(v cty.Value) bool { return !eval.Blank(v) }):
		return Set
	}
	return Unset
}

// execMember returns what is known of one member of the exec block.
func (t *tracer) execMember(c *connection, name string) []cty.Value {
	var values []cty.Value
	for _, exec := range c.provider.Arguments[catalog.Exec] {
		values = append(values, t.argument(c, catalog.Exec, eval.ParsePath(c.provider.Within, exec, name)).values...)
	}
	return values
}
