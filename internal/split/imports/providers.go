package imports

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
)

// connection holds the lines that lead a provider to the cluster. exec is empty if it runs no command.
type connection struct{ arguments, exec string }

// byVariables reaches a cluster that the catalogue has no lookup for.
var byVariables = connection{arguments: `host = var.cluster_endpoint
cluster_ca_certificate = var.cluster_ca_certificate
token = var.cluster_token
`}

// byLookup reaches a cluster with credentials that work with every version of Terraform and its providers.
func byLookup(recipe *catalog.Recipe) connection {
	credential := recipe.Credential(recipe.Portable)
	c := connection{arguments: "host = " + recipe.Host + "\n"}
	c.arguments += "cluster_ca_certificate = base64decode(" + recipe.Authority + ")\n"
	if credential.Certificate != "" {
		c.arguments += "client_certificate = base64decode(" + credential.Certificate + ")\n"
		c.arguments += "client_key = base64decode(" + credential.Key + ")\n"
	}
	if exec := credential.Exec; exec != nil {
		c.exec = "api_version = " + hcledit.Quote(catalog.ExecVersion) + "\n"
		c.exec += "command = " + hcledit.Quote(exec.Command) + "\n"
		if exec.Args != "" {
			c.exec += "args = [" + exec.Args + "]\n"
		}
	}
	lookup := strings.NewReplacer("<cluster>", "data."+recipe.Type+".this")
	return connection{lookup.Replace(c.arguments), lookup.Replace(c.exec)}
}

const connectionVariables = `
variable "cluster_endpoint" {
  type = string
}

variable "cluster_ca_certificate" {
  type = string
}

variable "cluster_token" {
  type      = string
  sensitive = true
}
`

// providers returns the new root's providers.tf. Its connection comes from a lookup or
// from variables, so that no change to the cluster's state can make it unknown.
func (a *Adoption) providers(t *target) []byte {
	var required, blocks bytes.Buffer
	way := byVariables
	recipe := catalog.BuiltinRecipes().ByPlatform[t.platform]
	cluster := a.instance(t.Cluster)
	if recipe != nil && cluster != nil && cluster.Addr.Type == recipe.Type {
		way = byLookup(recipe)
		cloud := cluster.Addr.ImpliedProvider()
		required.WriteString(a.requirement(cloud).hcl(cloud))
		writeLookup(&blocks, recipe, attributes{cluster})
		t.Advice = append(t.Advice, "Copy the configuration of the "+text.Span(cloud)+" provider from the old root. "+
			"If it assumes a role or uses a profile, give `exec` the same.")
		if way.exec == "" {
			t.Advice = append(t.Advice, recipe.Advice)
		}
	} else {
		blocks.WriteString(connectionVariables)
		t.Advice = append(t.Advice, "Give the variables in `providers.tf` their values, "+
			"or replace the token with an `exec` command or a client certificate.")
	}
	for _, name := range slices.Sorted(maps.Keys(t.connections)) {
		need, block := a.providerBlock(name, way, t.connections[name].DefaultKubeconfig)
		required.WriteString(need.hcl(name))
		blocks.WriteString(block)
		if block == "" {
			t.Advice = append(t.Advice,
				"Configure the "+text.Span(name)+" provider yourself, from the same cluster and with no kubeconfig file.")
		}
	}
	return hclwrite.Format(fmt.Appendf(nil, "terraform {\nrequired_providers {\n%s}\n}\n%s", &required, &blocks))
}

// providerBlock returns no block for a provider that does not take the usual arguments.
func (a *Adoption) providerBlock(name string, c connection, defaultKubeconfig bool) (requirement, string) {
	provider := a.catalog.Provider(name)
	need := a.requirement(name)
	takesHost := slices.Contains(provider.Arguments[catalog.Endpoint], "host")
	if provider.PerResource || len(provider.ActiveIf) > 0 || !takesHost {
		return need, ""
	}
	asObject := catalog.BuiltinMigration().ObjectSyntax[name].Has(catalog.Newest(need.Constraints...))
	if asObject && need.usesBlock {
		// Only the lock file held the old root to a version with blocks.
		asObject = false
		need.Constraints = append(need.Constraints, "< 3.0.0")
	}
	body := connectionBody(c, asObject, defaultKubeconfig)
	if provider.Within != "" {
		body = nest(provider.Within, body, asObject)
	}
	return need, fmt.Sprintf("\nprovider %q {\n%s}\n", name, body)
}

func (a *Adoption) instance(address string) *model.Instance {
	parsed, _ := addr.ParseInstance(address)
	for _, instance := range a.root.Plan.Resources[configOf(parsed)] {
		if instance.Addr == parsed && !instance.Deposed {
			return instance
		}
	}
	return nil
}

// writeLookup takes from a variable what the plan does not know or marks sensitive.
func writeLookup(out *bytes.Buffer, recipe *catalog.Recipe, cluster attributes) {
	arguments := ""
	for _, name := range recipe.Arguments {
		value := hcledit.Quote(cluster.text(name))
		if cluster.text(name) == "" || cluster.isSensitive(name) {
			value = "var.cluster_" + name
			fmt.Fprintf(out, "\nvariable \"cluster_%s\" {\ntype = string\n}\n", name)
		}
		arguments += name + " = " + value + "\n"
	}
	fmt.Fprintf(out, "\ndata %q \"this\" {\n%s}\n", recipe.Type, arguments)
}

func connectionBody(c connection, asObject, defaultKubeconfig bool) string {
	body := c.arguments
	if defaultKubeconfig {
		body += "load_config_file = false\n"
	}
	if c.exec == "" {
		return body
	}
	return body + "\n" + nest("exec", c.exec, asObject)
}

// nest puts a body in a block, or in an object argument.
func nest(name, body string, asObject bool) string {
	if asObject {
		name += " ="
	}
	return name + " {\n" + body + "}\n"
}

// requirement is what the old root asks of one provider.
type requirement struct {
	model.Requirement
	// usesBlock is set when its connection is written as a block.
	usesBlock bool
}

func (a *Adoption) requirement(kind string) requirement {
	r := requirement{Requirement: model.Requirement{Source: addr.ProviderSource{Type: kind}}}
	for modules := []*model.Module{a.root.Module}; len(modules) > 0; modules = modules[1:] {
		module := modules[0]
		for _, name := range slices.Sorted(maps.Keys(module.Requires)) {
			if source := module.Source(name); source.Type == kind {
				r.Constraints = append(r.Constraints, module.Requires[name].Constraints...)
				r.Source.Namespace = cmp.Or(r.Source.Namespace, source.Namespace)
			}
		}
		for _, block := range module.Providers {
			if known := a.catalog.Provider(kind); known != nil && module.Source(block.Name).Type == kind {
				_, isBlock := block.Body[known.Within].(model.List)
				r.usesBlock = r.usesBlock || isBlock
			}
		}
		for _, name := range slices.Sorted(maps.Keys(module.Calls)) {
			modules = append(modules, module.Calls[name].Module)
		}
	}
	for source, locked := range a.root.Locked {
		if source.Type == kind {
			r.Constraints = []string{locked}
		}
	}
	slices.Sort(r.Constraints)
	r.Constraints = slices.Compact(r.Constraints)
	return r
}

func (r requirement) hcl(name string) string {
	body := "source = " + hcledit.Quote(cmp.Or(r.Source.Namespace, "hashicorp")+"/"+r.Source.Type) + "\n"
	if len(r.Constraints) > 0 {
		body += "version = " + hcledit.Quote(strings.Join(r.Constraints, ", ")) + "\n"
	}
	return nest(name, body, true)
}
